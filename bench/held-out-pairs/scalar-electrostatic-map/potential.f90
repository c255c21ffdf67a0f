! The electrostatic potential on a grid around a charged helix.
program potential
  implicit none
  integer, parameter :: atoms = 2000, side = 70
  real(8) :: x(atoms), y(atoms), z(atoms), q(atoms), v, excess
  integer :: i, j, k
  call build_helix()
  excess = 0
  do k = 1, side
    do j = 1, side
      do i = 1, side
        v = coulomb(60d0 * i / side - 30, 60d0 * j / side - 30, 100d0 * k / side)
        excess = excess + cosh(v) - 1
      end do
    end do
  end do
  print '(a, f12.6)', 'mean excess of ions', excess / side**3
contains
  subroutine build_helix()
    integer :: a
    do a = 1, atoms
      x(a) = (5 + mod(a, 5)) * cos(0.03d0 * a)
      y(a) = (5 + mod(a, 5)) * sin(0.03d0 * a)
      z(a) = 100d0 * a / atoms
      q(a) = merge(-0.42d0, 0.2d0, mod(a, 3) == 0)
    end do
  end subroutine

  real(8) function coulomb(px, py, pz)
    real(8), intent(in) :: px, py, pz
    integer :: a
    coulomb = 0
    do a = 1, atoms
      coulomb = coulomb + q(a) / sqrt((x(a) - px)**2 + (y(a) - py)**2 + (z(a) - pz)**2 + 1)
    end do
  end function
end program
