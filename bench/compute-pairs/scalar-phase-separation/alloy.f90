! An alloy separates into two phases, by the Cahn-Hilliard equation.
program alloy
  implicit none
  integer, parameter :: n = 128, steps = 60000
  real(8), parameter :: dt = 0.005d0
  real(8), save :: c(0:n + 1, 0:n + 1), mu(0:n + 1, 0:n + 1)
  real(8) :: entropy
  integer :: i, j, step
  do concurrent (i = 0:n + 1, j = 0:n + 1)
    c(i, j) = 0.1d0 * sin(0.37d0 * i * i + 1.3d0 * i * j + 0.71d0 * j * j)
  end do
  entropy = 0
  do step = 1, steps
    call wrap(c)
    mu(1:n, 1:n) = c(1:n, 1:n)**3 + 3 * c(1:n, 1:n) &
                   - c(0:n - 1, 1:n) - c(2:, 1:n) - c(1:n, 0:n - 1) - c(1:n, 2:)
    call wrap(mu)
    c(1:n, 1:n) = c(1:n, 1:n) + dt * (mu(0:n - 1, 1:n) + mu(2:, 1:n) &
                                      + mu(1:n, 0:n - 1) + mu(1:n, 2:) - 4 * mu(1:n, 1:n))
    if (mod(step, 20) == 0) entropy = entropy + mixing_entropy() * 20 / steps
  end do
  print '(a, f10.5)', 'mean entropy of mixing', entropy
contains
  subroutine wrap(a)
    real(8), intent(inout) :: a(0:n + 1, 0:n + 1)
    a(0, :) = a(n, :)
    a(n + 1, :) = a(1, :)
    a(:, 0) = a(:, n)
    a(:, n + 1) = a(:, 1)
  end subroutine

  real(8) function mixing_entropy() result(s)
    real(8) :: share
    integer :: i, j
    s = 0
    do j = 1, n
      do i = 1, n
        share = (1 + c(i, j)) / 2
        if (share > 0) s = s - share * log(share) / n**2
      end do
    end do
  end function
end program
