from torsobench.cli import main

main(prog_name="torsobench")
