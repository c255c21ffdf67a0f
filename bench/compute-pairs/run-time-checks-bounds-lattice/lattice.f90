! Decay of a shear wave by the lattice Boltzmann method, in strips on a ring of ranks.
program lattice
  use mpi_f08
  implicit none
  integer, parameter :: nx = 120, ny = 60, steps = 4000
  integer, parameter :: cx(9) = [0, 1, 0, -1, 0, 1, -1, -1, 1], cy(9) = [0, 0, 1, 0, -1, 1, 1, -1, -1]
  real(8), parameter :: w(9) = [16, 4, 4, 4, 4, 1, 1, 1, 1]/36d0, omega = 1.7d0
  real(8), allocatable :: f(:, :, :), g(:, :, :)
  integer :: rank, ranks, step, i, j

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  allocate (f(9, 0:nx + 1, 0:ny + 1), g(9, 0:nx + 1, 0:ny + 1), source=0d0)
  do concurrent(i=1:nx, j=1:ny)
    f(:, i, j) = w*(1 + 0.15d0*cy*sin(8*atan(1d0)*i/nx))
  end do
  do step = 1, steps, 2
    call exchange(f)
    call stream_and_collide(f, g)
    call exchange(g)
    call stream_and_collide(g, f)
  end do
  if (rank == 0) print '(a, es14.6)', 'amplitude', sum(cy*f(:, nx/4, 1))
  call MPI_Finalize()
contains
  subroutine exchange(a)
    real(8), intent(inout) :: a(9, 0:nx + 1, 0:ny + 1)
    integer :: up, down
    up = modulo(rank + 1, ranks)
    down = modulo(rank - 1, ranks)
    a(:, 0, :) = a(:, nx, :)
    a(:, nx + 1, :) = a(:, 1, :)
    call MPI_Sendrecv(a(:, :, ny), 9*(nx + 2), MPI_REAL8, up, 0, a(:, :, 0), 9*(nx + 2), &
                      MPI_REAL8, down, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Sendrecv(a(:, :, 1), 9*(nx + 2), MPI_REAL8, down, 1, a(:, :, ny + 1), 9*(nx + 2), &
                      MPI_REAL8, up, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end subroutine

  subroutine stream_and_collide(old, new)
    real(8), intent(in) :: old(:, 0:, 0:)
    real(8), intent(inout) :: new(:, 0:, 0:)
    real(8) :: p(9), rho, ux, uy, cu
    integer :: i, j, q
    do j = 1, ny
      do i = 1, nx
        do q = 1, 9
          p(q) = old(q, i - cx(q), j - cy(q))
        end do
        rho = sum(p)
        ux = sum(p*cx)/rho
        uy = sum(p*cy)/rho
        do q = 1, 9
          cu = 3*(cx(q)*ux + cy(q)*uy)
          new(q, i, j) = p(q) + omega*(w(q)*rho*(1 + cu + cu**2/2 - 1.5d0*(ux**2 + uy**2)) - p(q))
        end do
      end do
    end do
  end subroutine
end program
