! Writes 1,000 lines of 10 bytes, and leaves it to the runtime to close the unit after MPI has ended.
program units
  use mpi
  implicit none
  integer :: i, error
  call MPI_Init(error)
  open (10, file='table')
  do i = 1, 1000
    write (10, '(i9)') i ! formatted
  end do
  call MPI_Finalize(error)
end program
