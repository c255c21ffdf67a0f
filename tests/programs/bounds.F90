! Sweeps over an array of three dimensions, for a second of CPU time.
program bounds
  implicit none
  real(8), allocatable :: u(:, :, :)
  real :: seconds = 0
  allocate(u(30, 30, 30))
  u = 1
  do while (seconds < 1)
    call sweep(u)
    call cpu_time(seconds)
  end do
  if (u(2, 2, 2) < 0) stop 1
contains
  subroutine sweep(v)
    real(8) :: v(:, :, :)
    integer :: i, j, k, m
    do k = 2, size(v, 3)
      do j = 2, size(v, 2)
        do i = 2, size(v, 1)
          m = int(v(i, j, k))
          v(i, j, k) = 0.5d0 * (v(m, j - 1, k) + v(i, m, k - 1))
        end do
      end do
    end do
  end subroutine
end program
