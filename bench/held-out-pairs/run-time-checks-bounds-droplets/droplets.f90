! Cloud droplets grow by collisions, by Smoluchowski's equation.
program droplets
  implicit none
  integer, parameter :: bins = 240, steps = 100000
  real(8), allocatable :: kernel(:, :), number(:), rate(:), radius(:)
  real(8) :: echo
  integer :: i, step
  allocate (kernel(bins, bins), rate(bins))
  radius = [(i**(1d0 / 3), i = 1, bins)]
  number = exp(-radius**3 / 10) / 10
  do i = 1, bins
    kernel(:, i) = (radius + radius(i)) * (1 / radius + 1 / radius(i))
  end do
  echo = 0
  do step = 1, steps
    call collide(kernel, number, rate)
    number = number + 2d-5 * rate
    echo = echo + reflectivity(number, radius)
  end do
  print '(a, 2f12.6)', 'droplets and mean echo', sum(number), echo / steps
contains
  subroutine collide(k, n, dn)
    real(8), intent(in) :: k(:, :), n(:)
    real(8), intent(out) :: dn(:)
    real(8) :: events
    integer :: a, b
    dn = 0
    do a = 1, size(n) - 1
      do b = 1, size(n) - a
        events = k(b, a) * n(a) * n(b)
        dn(b) = dn(b) - events
        dn(a + b) = dn(a + b) + events / 2
      end do
    end do
  end subroutine

  real(8) function reflectivity(n, r)
    real(8), intent(in) :: n(:), r(:)
    reflectivity = 10 * log10(sum(n * r**5.8d0))
  end function
end program
