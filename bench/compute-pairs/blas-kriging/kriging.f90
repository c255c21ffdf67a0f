! Chooses the range of a Matern covariance by the likelihood of scattered measurements.
program kriging
  implicit none
  integer, parameter :: n = 1600, trials = 8
  real(8) :: x(n), y(n), z(n), fit(trials)
  real(8), allocatable :: k(:, :)
  integer :: i

  allocate (k(n, n))
  do i = 1, n
    x(i) = modulo(i*0.7548776662d0, 1d0)
    y(i) = modulo(i*0.5698402910d0, 1d0)
    z(i) = sin(9*x(i))*cos(7*y(i)) + 0.1d0*sin(1d0*i*i)
  end do
  do i = 1, trials
    call covariance(0.05d0*i)
    fit(i) = likelihood()
  end do
  print '(a, f6.2, f12.3)', 'range and likelihood', 0.05d0*maxloc(fit), maxval(fit)
contains
  subroutine covariance(length)
    real(8), intent(in) :: length
    real(8) :: r
    integer :: i, j
    do j = 1, n
      do i = j, n
        r = sqrt(3d0)*hypot(x(i) - x(j), y(i) - y(j))/length
        k(i, j) = (1 + r)*exp(-r)
      end do
      k(j, j) = k(j, j) + 0.01d0
    end do
  end subroutine

  real(8) function likelihood()
    real(8) :: weights(n)
    integer :: info, j
    weights = z
    call dposv('L', n, 1, k, n, weights, n, info)
    if (info /= 0) error stop 'the covariance is not positive definite'
    likelihood = -dot_product(z, weights)/2 - sum([(log(k(j, j)), j=1, n)])
  end function
end program
