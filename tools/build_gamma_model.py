"""Train the gamma network that lowcount ships. It needs the extra `train`, and about 5 minutes of one core.

python tools/build_gamma_model.py
"""

from lowcount import gamma
from lowcount.gamma.compton_net.method import SHIPPED

if __name__ == "__main__":
    print(gamma.train(output=SHIPPED, workers=1))
