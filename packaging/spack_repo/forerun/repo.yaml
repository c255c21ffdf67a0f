repo:
  namespace: forerun
  api: v2.0
