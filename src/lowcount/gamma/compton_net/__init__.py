"""HPGe-Compton Net (Xie, Wang and Byun), and a network without its limits."""
