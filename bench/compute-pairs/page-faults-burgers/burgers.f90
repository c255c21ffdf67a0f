! Burgers' equation by limited finite volumes. Each rank follows one member of an ensemble.
program burgers
  use mpi_f08
  implicit none
  integer, parameter :: n = 1000000, steps = 80
  real(8), allocatable :: u(:)
  real(8) :: speed, energy
  integer :: rank, step, i

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  allocate (u(-1:n + 2))
  do i = 1, n
    u(i) = sin(8*atan(1d0)*i/500) + 0.3d0*cos(8*atan(1d0)*(rank + 1)*i/125)
  end do
  do step = 1, steps
    speed = maxval(abs(u(1:n)))
    call MPI_Allreduce(MPI_IN_PLACE, speed, 1, MPI_REAL8, MPI_MAX, MPI_COMM_WORLD)
    u(-1:0) = u(n - 1:n)
    u(n + 1:) = u(1:2)
    call advance(0.4d0/speed)
  end do
  energy = sum(u(1:n)**2)/n
  call MPI_Allreduce(MPI_IN_PLACE, energy, 1, MPI_REAL8, MPI_SUM, MPI_COMM_WORLD)
  if (rank == 0) print '(a, f12.8)', 'energy', energy
  call MPI_Finalize()
contains
  elemental real(8) function minmod(a, b)
    real(8), intent(in) :: a, b
    minmod = (sign(0.5d0, a) + sign(0.5d0, b))*min(abs(a), abs(b))
  end function

  subroutine advance(ratio)
    real(8), intent(in) :: ratio
    real(8), allocatable :: slope(:), left(:), right(:), flux(:)
    allocate (slope(0:n + 1), left(0:n), right(0:n), flux(0:n))
    slope(:) = minmod(u(0:n + 1) - u(-1:n), u(1:n + 2) - u(0:n + 1))
    left(:) = u(0:n) + slope(0:n)/2
    right(:) = u(1:n + 1) - slope(1:n + 1)/2
    flux(:) = max(max(left, 0d0)**2, min(right, 0d0)**2)/2
    u(1:n) = u(1:n) - ratio*(flux(1:n) - flux(0:n - 1))
  end subroutine
end program
