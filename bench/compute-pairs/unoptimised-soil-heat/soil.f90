! Heat in columns of freezing soil, by implicit steps. The ranks share the columns.
program soil
  use mpi
  implicit none
  integer, parameter :: levels = 60, columns = 400, hours = 8760
  real(8) :: t(levels), k(0:levels), mine, total
  integer :: rank, ranks, error, column, hour
  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  call mpi_comm_size(mpi_comm_world, ranks, error)
  mine = 0
  do column = rank + 1, columns, ranks
    t = 2
    do hour = 1, hours
      call conductivity()
      call solve(8d0 * column / columns + 15 * sin(hour / 1394d0) + 4 * sin(hour / 3.82d0))
    end do
    mine = mine + sum(t) / levels
  end do
  call mpi_reduce(mine, total, 1, mpi_double_precision, mpi_sum, 0, mpi_comm_world, error)
  if (rank == 0) print '(a, f10.5)', 'mean temperature', total / columns
  call mpi_finalize(error)
contains
  subroutine conductivity()
    integer :: i
    do i = 0, levels - 1
      k(i) = 0.6d0 + 0.4d0 * min(1d0, max(0d0, -t(i + 1) / 2))
    end do
    k(levels) = 0
  end subroutine

  subroutine solve(air)
    real(8), intent(in) :: air
    real(8) :: c(0:levels), d(0:levels), pivot
    integer :: i
    c(0) = 0
    d(0) = air
    do i = 1, levels
      pivot = 1 + k(i) + k(i - 1) * (1 - c(i - 1))
      c(i) = k(i) / pivot
      d(i) = (t(i) + k(i - 1) * d(i - 1)) / pivot
    end do
    t(levels) = d(levels)
    do i = levels - 1, 1, -1
      t(i) = d(i) + c(i) * t(i + 1)
    end do
  end subroutine
end program
