from elvc.cli import main

main()
