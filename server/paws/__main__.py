from paws.fronts.cli.main import main

main()
