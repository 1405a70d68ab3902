from vitto.cli.main import main

main()
