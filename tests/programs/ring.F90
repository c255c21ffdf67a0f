! Ten messages of 12 bytes from each rank, through the binding that BINDING selects.
module rings
#if BINDING == 3
  use mpi_f08
#elif BINDING == 2
  use mpi
#endif
  implicit none
#if BINDING == 1
  include 'mpif.h'
#endif
contains
  subroutine pass(rank, ranks)
    integer :: rank, ranks, error, step, outgoing(3), incoming(3)
#if BINDING == 3
    type(MPI_Request) :: requests(1)
#else
    integer :: requests(1)
#endif
    outgoing = rank
    do step = 1, 10
      call MPI_Irecv(incoming, 3, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, requests(1), error)
      call MPI_Send(outgoing, 3, MPI_INTEGER, mod(rank + 1, ranks), 0, MPI_COMM_WORLD, error)
      call MPI_Waitall(1, requests, MPI_STATUSES_IGNORE, error)
    end do
    call MPI_Allreduce(MPI_IN_PLACE, outgoing, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    if (outgoing(1) /= ranks * (ranks - 1) / 2) stop 1
  end subroutine
end module

program main
  use rings
  integer :: rank, ranks, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call pass(rank, ranks)
  call MPI_Finalize(error)
end program
