! Waits for input within a module. The tests find lines by the comments that end them.
module halo
contains
    subroutine exchange(cells)
        integer :: cells
        read (*, *) cells ! /* exchange */
    end subroutine
end module

program solver
    use halo
    integer :: cells
    print *, getpid()
    flush (6)
    call exchange(cells) ! /* solver */
    print *, cells
end program
