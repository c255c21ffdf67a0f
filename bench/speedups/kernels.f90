! kernels NAME: loops over arrays of several dimensions. Without a name, lists them.
module loops
  implicit none
contains
  subroutine laplace(u, v)
    real(8), intent(in) :: u(:, :, :)
    real(8), intent(inout) :: v(:, :, :)
    integer :: i, j, k
    do k = 2, size(u, 3) - 1
      do j = 2, size(u, 2) - 1
        do i = 2, size(u, 1) - 1
          v(i, j, k) = (u(i-1, j, k) + u(i+1, j, k) + u(i, j-1, k) + u(i, j+1, k) + u(i, j, k-1) + u(i, j, k+1)) / 6
        end do
      end do
    end do
  end subroutine

  subroutine flux(u, v)
    real(8), intent(in) :: u(:, :, :)
    real(8), intent(inout) :: v(:, :, :)
    integer :: i, j, k
    do k = 1, size(u, 3)
      do j = 1, size(u, 2)
        do i = 2, size(u, 1)
          v(i, j, k) = max(u(i, j, k), 0d0) * u(i-1, j, k) / (1 + sqrt(u(i, j, k)))
        end do
      end do
    end do
  end subroutine

  subroutine sweep(u, v)
    real(8), intent(in) :: u(:, :, :)
    real(8), intent(inout) :: v(:, :, :)
    integer :: i, j, k
    do k = 1, size(u, 3)
      do j = 1, size(u, 2)
        do i = 2, size(u, 1)
          v(i, j, k) = 0.5d0 * (u(i, j, k) - v(i-1, j, k))
        end do
      end do
    end do
  end subroutine

  subroutine lookup(u, v)
    real(8), intent(in) :: u(:, :, :)
    real(8), intent(inout) :: v(:, :, :)
    integer :: i, j, k, m
    do k = 1, size(u, 3)
      do j = 1, size(u, 2)
        do i = 1, size(u, 1)
          m = 1 + int(31 * u(i, j, k))
          v(m, j, k) = 0.5d0 * v(m, j, k) + u(i, m, k)
        end do
      end do
    end do
  end subroutine
end module

program kernels
  use loops
  implicit none
  real(8), allocatable :: u(:, :, :), v(:, :, :)
  character(16) :: name
  integer :: round
  call get_command_argument(1, name)
  if (name == '') print '(a)', 'laplace', 'flux', 'sweep', 'lookup'
  allocate(u(32, 32, 32), v(32, 32, 32))
  call random_number(u)
  v = 0
  do round = 1, 3000
    if (name == 'laplace') call laplace(u, v)
    if (name == 'flux') call flux(u, v)
    if (name == 'sweep') call sweep(u, v)
    if (name == 'lookup') call lookup(u, v)
  end do
  if (sum(v) < -1d9) stop 1
  deallocate(u, v)
end program
