"""The public functions, one for each command. `vmlbench` exports them."""
