from skillpm.cli.main import main

main()
