! Scattering of a plane wave by a spiral array of small elements, over a band of frequencies.
program antenna
  implicit none
  integer, parameter :: n = 1000, frequencies = 12
  complex(8), parameter :: unit = (0, 1)
  complex(8), allocatable :: coupling(:, :), current(:)
  real(8) :: x(n), y(n), k, echo
  integer :: pivots(n), i, info
  allocate (coupling(n, n), current(n))
  x = [(sqrt(1d0 * i) * cos(2.4d0 * i), i = 1, n)]
  y = [(sqrt(1d0 * i) * sin(2.4d0 * i), i = 1, n)]
  echo = 0
  do i = 1, frequencies
    k = 1 + 0.1d0 * i
    call assemble()
    current = exp(unit * k * x)
    call zgesv(n, 1, coupling, n, pivots, current, n, info)
    if (info /= 0) error stop 'singular matrix'
    echo = echo + far_field(-1d0, 0d0)
  end do
  print '(a, f14.5)', 'mean echo', echo / frequencies
contains
  subroutine assemble()
    integer :: a, b
    real(8) :: r
    do b = 1, n
      do a = 1, n
        r = sqrt((x(a) - x(b))**2 + (y(a) - y(b))**2)
        if (a == b) then
          coupling(a, b) = 2 + unit * k
        else
          coupling(a, b) = exp(unit * k * r) / r
        end if
      end do
    end do
  end subroutine

  real(8) function far_field(u, v)
    real(8), intent(in) :: u, v
    far_field = abs(sum(current * exp(-unit * k * (u * x + v * y))))**2
  end function
end program
