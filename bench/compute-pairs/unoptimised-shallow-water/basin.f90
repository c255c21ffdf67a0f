! Shallow-water waves over a seamount, on a staggered grid.
program basin
  implicit none
  integer, parameter :: n = 300, steps = 1500
  real(8), parameter :: g = 9.81d0, dx = 1000, dt = 2, drag = 1d-5
  real(8) :: depth(n, n), eta(n, n), u(0:n, n), v(n, 0:n)
  integer :: step

  call set_up()
  open (10, file='gauges.txt')
  do step = 1, steps
    call momentum()
    call continuity()
    write (10, '(i6, *(es14.6))') step, eta(::3, n/2)
  end do
  close (10)
  print '(a, es14.6)', 'highest wave', maxval(eta)
contains
  subroutine set_up()
    integer :: i, j
    do j = 1, n
      do i = 1, n
        depth(i, j) = 3000 - 2500*exp(-((i - 200)**2 + (j - 150)**2)/900d0)
        eta(i, j) = exp(-((i - 70)**2 + (j - 120)**2)/100d0) + 0.01d0
      end do
    end do
    u = 0
    v = 0
  end subroutine

  subroutine momentum()
    integer :: i, j
    do j = 1, n
      do i = 1, n - 1
        u(i, j) = u(i, j)*(1 - drag*dt) - g*dt/dx*(eta(i + 1, j) - eta(i, j))
      end do
    end do
    v(:, 1:n - 1) = v(:, 1:n - 1)*(1 - drag*dt) - g*dt/dx*(eta(:, 2:) - eta(:, :n - 1))
  end subroutine

  subroutine continuity()
    integer :: i, j
    real(8) :: east, west, north, south
    do j = 1, n
      do i = 1, n
        east = u(i, j)*(depth(i, j) + depth(min(i + 1, n), j))
        west = u(i - 1, j)*(depth(i, j) + depth(max(i - 1, 1), j))
        north = v(i, j)*(depth(i, j) + depth(i, min(j + 1, n)))
        south = v(i, j - 1)*(depth(i, j) + depth(i, max(j - 1, 1)))
        eta(i, j) = eta(i, j) - dt/(2*dx)*(east - west + north - south)
      end do
    end do
  end subroutine
end program
