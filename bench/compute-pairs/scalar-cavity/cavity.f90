! Light in a metal cavity with a glass rod, by finite differences in the time domain.
program cavity
  implicit none
  integer, parameter :: n = 100, steps = 130000, tones = 60
  real(8), parameter :: courant = 0.5d0
  real(8) :: ez(n, n), hx(n, n), hy(n, n), response(n, n), probe(steps), power(tones)
  integer :: step, i, j

  do concurrent(i=1:n, j=1:n)
    response(i, j) = courant/merge(2.25d0, 1d0, (i - 60)**2 + (j - 45)**2 < 300)
    ez(i, j) = exp(-((i - 30)**2 + (j - 40)**2)/60d0)
  end do
  ez([1, n], :) = 0
  ez(:, [1, n]) = 0
  hx = 0
  hy = 0
  do step = 1, steps
    call update_magnetic()
    call update_electric()
    probe(step) = ez(70, 70)
  end do
  power = [(spectrum(0.001d0*i), i=1, tones)]
  print '(a, i4, es12.4)', 'strongest tone', maxloc(power), maxval(power)
contains
  subroutine update_magnetic()
    integer :: i, j
    do j = 1, n - 1
      do i = 1, n - 1
        hx(i, j) = hx(i, j) - courant*(ez(i, j + 1) - ez(i, j))
        hy(i, j) = hy(i, j) + courant*(ez(i + 1, j) - ez(i, j))
      end do
    end do
  end subroutine

  subroutine update_electric()
    integer :: i, j
    do j = 2, n - 1
      do i = 2, n - 1
        ez(i, j) = ez(i, j) + response(i, j)*(hy(i, j) - hy(i - 1, j) - hx(i, j) + hx(i, j - 1))
      end do
    end do
  end subroutine

  real(8) function spectrum(frequency)
    real(8), intent(in) :: frequency
    complex(8) :: total
    integer :: t
    total = 0
    do t = 1, steps
      total = total + probe(t)*exp(cmplx(0, frequency*t, 8))
    end do
    spectrum = abs(total)/steps
  end function
end program
