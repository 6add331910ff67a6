! heat N: spreads heat from one edge of a plate of N by N cells.
program heat
  implicit none
  real(8), allocatable :: t(:, :), conductivity(:, :)
  character(32) :: argument
  integer :: n, step

  call get_command_argument(1, argument)
  read (argument, *) n
  allocate (t(0:n + 1, 0:n + 1), conductivity(n, n))
  call random_number(conductivity)
  t = 20
  t(0, :) = 100
  do step = 1, 10
    t(1:n, 1:n) = t(1:n, 1:n) + 0.2d0*conductivity* &
                  (t(0:n - 1, 1:n) + t(2:n + 1, 1:n) + t(1:n, 0:n - 1) + t(1:n, 2:n + 1) - 4*t(1:n, 1:n))
  end do
  print *, sum(t)/size(t)
end program heat
