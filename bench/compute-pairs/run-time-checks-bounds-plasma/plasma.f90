! The two-stream instability, by particles in cells.
program plasma
  implicit none
  integer, parameter :: particles = 40000, cells = 128, steps = 15000
  real(8), parameter :: dt = 0.008d0
  real(8), allocatable :: x(:), v(:), charge(:), field(:)
  integer :: p, step
  allocate (x(particles), v(particles), charge(0:cells), field(0:cells))
  do p = 1, particles
    x(p) = (p - 0.5d0) * cells / particles
    v(p) = merge(6, -6, mod(p, 2) == 0) + 0.1d0 * sin(x(p) / 10.186d0)
  end do
  do step = 1, steps
    call deposit(x, charge)
    call integrate(charge, field)
    call push(x, v, field)
  end do
  print '(a, f12.5)', 'kinetic energy', sum(v**2) / (2 * particles)
contains
  subroutine deposit(x, charge)
    real(8) :: x(:), charge(0:)
    integer :: p, i
    charge = 0
    do p = 1, size(x)
      i = int(x(p))
      charge(i) = charge(i) + (i + 1 - x(p))
      charge(i + 1) = charge(i + 1) + (x(p) - i)
    end do
    charge(0) = charge(0) + charge(cells)
    charge(cells) = charge(0)
  end subroutine

  subroutine integrate(charge, field)
    real(8) :: charge(0:), field(0:)
    integer :: i
    field(0) = 0
    do i = 1, cells
      field(i) = field(i - 1) + 1 - (charge(i - 1) + charge(i)) * cells / (2 * particles)
    end do
    field = field - sum(field(1:)) / cells
  end subroutine

  subroutine push(x, v, field)
    real(8) :: x(:), v(:), field(0:)
    integer :: p, i
    do p = 1, size(x)
      i = int(x(p))
      v(p) = v(p) - dt * (field(i) + (x(p) - i) * (field(i + 1) - field(i)))
      x(p) = x(p) + dt * v(p)
      if (x(p) < 0) x(p) = x(p) + cells
      if (x(p) >= cells) x(p) = x(p) - cells
    end do
  end subroutine
end program
