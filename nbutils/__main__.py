from nbutils.cli import main

main()
