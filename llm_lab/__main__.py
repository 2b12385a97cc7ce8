from llm_lab.cli import main

main()
