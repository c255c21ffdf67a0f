! Energy leaves the first mode of a chain of anharmonic springs (Fermi, Pasta, Ulam and Tsingou).
program chain
  implicit none
  integer, parameter :: n = 1024, blocks = 660, steps = 10000
  real(8), parameter :: pi = 4*atan(1d0), dt = 0.05d0, alpha = 0.25d0, beta = 0.1d0
  real(8) :: x(0:n + 1), v(n), tension(0:n), lowest
  integer :: i, step

  x = [(20*sin(pi*i/(n + 1)), i=0, n + 1)]
  v = 0
  lowest = huge(lowest)
  do i = 1, blocks
    do step = 1, steps
      call leapfrog()
    end do
    lowest = min(lowest, mode_energy(1))
  end do
  print '(a, es12.4)', 'least energy in the first mode', lowest
contains
  subroutine leapfrog()
    real(8) :: stretch
    integer :: i
    do i = 0, n
      stretch = x(i + 1) - x(i)
      tension(i) = stretch*(1 + stretch*(alpha + beta*stretch))
    end do
    do i = 1, n
      v(i) = v(i) + dt*(tension(i) - tension(i - 1))
      x(i) = x(i) + dt*v(i)
    end do
  end subroutine

  real(8) function mode_energy(k)
    integer, intent(in) :: k
    real(8) :: mode(n), omega
    integer :: i
    mode = [(sqrt(2d0/(n + 1))*sin(pi*k*i/(n + 1)), i=1, n)]
    omega = 2*sin(pi*k/(2*(n + 1)))
    mode_energy = (dot_product(mode, v)**2 + (omega*dot_product(mode, x(1:n)))**2)/2
  end function
end program
