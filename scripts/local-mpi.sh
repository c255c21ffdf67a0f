# shellcheck shell=bash
# Settings for tests and benchmarks: MPI stays on this host, and may run as root or crowded.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl_tcp_if_include=lo
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=^ucx
export UCX_TLS=self,sm HYDRA_IFACE=lo
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
