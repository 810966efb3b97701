from playmimic.cli.main import main

main()
