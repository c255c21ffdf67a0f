repo:
  namespace: forerun
