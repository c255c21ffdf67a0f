! The climate of the Lorenz 96 model, by Runge-Kutta steps.
program lorenz
  implicit none
  integer, parameter :: n = 400, steps = 500000
  real(8), parameter :: dt = 0.005d0, forcing = 8
  real(8) :: x(n), energy
  integer :: step
  x = forcing
  x(20) = x(20) + 0.01d0
  energy = 0
  do step = 1, steps
    call advance(x)
    if (mod(step, 10) == 0) energy = energy + sum(log(1 + x**2)) / n
  end do
  print '(a, f10.5)', 'mean log energy', 10 * energy / steps
contains
  subroutine tendency(u, du)
    real(8), intent(in) :: u(n)
    real(8), intent(out) :: du(n)
    real(8) :: ring(-1:n + 1)
    integer :: i
    ring(1:n) = u
    ring(-1:0) = u(n - 1:n)
    ring(n + 1) = u(1)
    do i = 1, n
      du(i) = (ring(i + 1) - ring(i - 2)) * ring(i - 1) - ring(i) + forcing
    end do
  end subroutine

  subroutine advance(u)
    real(8), intent(inout) :: u(n)
    real(8) :: k1(n), k2(n), k3(n), k4(n)
    call tendency(u, k1)
    call tendency(u + dt / 2 * k1, k2)
    call tendency(u + dt / 2 * k2, k3)
    call tendency(u + dt * k3, k4)
    u = u + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
  end subroutine
end program
