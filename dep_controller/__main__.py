"""`python -m dep_controller` is the `dep` command."""

from dep_controller.cli.main import main

main()
