"""The three networks of arXiv:2508.00532, section IV-D. Each takes stamps in electrons, and has its own `loss`."""

from __future__ import annotations

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from lowcount.tritium.labelling import STAMP_CENTRE, STAMP_PX

_OFFSET_E = 30.0
_SPAN = 70.0  # about the root of the electrons that 20 keV makes
_TYPICAL_PIXEL_E, _TYPICAL_PIXELS = 100.0, 14.0  # of tritium; they keep the PFN's inputs and sums near 1
_ERROR_UNIT = 0.05
"""The paper does not say in which units its weight of 0.2 holds. With errors in units of 1, the code goes unused."""
_TYPICAL_SQUARED_ERROR = 5e-5  # scores one half


def compressed(electrons: Tensor) -> Tensor:
    """Charges up to 20 keV on a scale from 0 to 1. The square root makes the shot noise alike in all pixels."""
    return (torch.sqrt((electrons + _OFFSET_E).clamp(min=0)) - _OFFSET_E**0.5) / _SPAN


class Cnn(nn.Module):
    """Table I, with a 2 x 2 max-pool after each convolution. Gives the logit of tritium."""

    def __init__(self, filters: int = 8, dense: int = 128, dropout: float = 0.2, focal_gamma: float = 2.0) -> None:
        super().__init__()
        self.focal_gamma = focal_gamma
        # Pooling before the ReLU gives the same numbers for a quarter of the work.
        self.layers = nn.Sequential(
            *(nn.Conv2d(1, filters, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()),
            *(nn.Conv2d(filters, 2 * filters, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(2 * filters * (STAMP_PX // 4) ** 2, dense), nn.ReLU()),
            *(nn.Dropout(dropout), nn.Linear(dense, 1)),
        ).to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, stamps: Tensor) -> Tensor:
        return self.layers(compressed(stamps)[:, None])[:, 0]

    def loss(self, stamps: Tensor, is_tritium: Tensor) -> Tensor:
        """The binary focal cross-entropy (Lin et al., arXiv:1708.02002, Eq. 4)."""
        entropy = functional.binary_cross_entropy_with_logits(self(stamps), is_tritium, reduction="none")
        return (entropy * (1 - torch.exp(-entropy)) ** self.focal_gamma if self.focal_gamma else entropy).mean()


class Pfn(nn.Module):
    """Table II: a deep set over the energy and position of the pixels above threshold. Gives the logit of tritium."""

    def __init__(self, threshold_e: float, phi: int = 128, f: int = 100, centred: bool = False) -> None:
        super().__init__()
        self.threshold_e, self.centred = threshold_e, centred
        self.phi = _dense(3, phi, phi, phi)
        self.f = nn.Sequential(_dense(phi, f, f), nn.Linear(f, 2))

    def forward(self, stamps: Tensor) -> Tensor:
        cluster, row, column = torch.nonzero(stamps > self.threshold_e, as_tuple=True)

        def summed(values: Tensor) -> Tensor:
            return values.new_zeros(stamps.shape[0], values.shape[1]).index_add(0, cluster, values)

        charge, place = stamps[cluster, row, column][:, None], torch.stack([column, row], dim=1).float() - STAMP_CENTRE
        if self.centred:
            place = place - summed(charge * place)[cluster] / summed(charge)[cluster]
        pixels = self.phi(torch.cat([torch.log(charge / _TYPICAL_PIXEL_E), place], dim=1))
        logits = self.f(summed(pixels) / _TYPICAL_PIXELS)
        return logits[:, 1] - logits[:, 0]

    def loss(self, stamps: Tensor, is_tritium: Tensor) -> Tensor:
        """The cross-entropy of the two outputs' softmax."""
        return functional.binary_cross_entropy_with_logits(self(stamps), is_tritium)


class Vae(nn.Module):
    """Table III. Gives a logit that falls with the mean squared error, the stamp as it is scaled, and its copy."""

    def __init__(self, filters: int = 8, latent: int = 5, kl_weight: float = 0.2) -> None:
        super().__init__()
        self.kl_weight, half = kl_weight, STAMP_PX // 2
        self.encoder = nn.Sequential(
            *(nn.Conv2d(1, filters, 3, stride=2, padding=1), nn.ReLU()),
            *(nn.Conv2d(filters, 2 * filters, 3, padding=1), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(2 * filters * half**2, 2 * latent)),
        )
        self.decoder = nn.Sequential(
            *(nn.Linear(latent, 2 * filters * half**2), nn.ReLU(), nn.Unflatten(1, (2 * filters, half, half))),
            *(nn.Conv2d(2 * filters, 2 * filters, 3, padding=1), nn.ReLU()),
            *(nn.Conv2d(2 * filters, filters, 3, padding=1), nn.ReLU()),
            *(nn.Conv2d(filters, 4, 3, padding=1), nn.PixelShuffle(2)),
        )

    def forward(self, stamps: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        image = compressed(stamps)[:, None]
        copy = self.decoder(self.encoder(image).chunk(2, dim=1)[0])
        squared_error = ((copy - image) ** 2).mean(dim=(1, 2, 3))
        return -torch.log(squared_error / _TYPICAL_SQUARED_ERROR), image[:, 0], copy[:, 0]

    def loss(self, stamps: Tensor, is_tritium: Tensor) -> Tensor:
        """The stamp's summed squared error, plus the weighted Kullback-Leibler term (arXiv:1312.6114, Eq. 10)."""
        image = compressed(stamps)[:, None]
        mean, log_variance = self.encoder(image).chunk(2, dim=1)
        copy = self.decoder(mean + torch.exp(log_variance / 2) * torch.randn_like(mean))
        divergence = (mean**2 + torch.exp(log_variance) - log_variance - 1).sum() / 2
        return ((((copy - image) / _ERROR_UNIT) ** 2).sum() + self.kl_weight * divergence) / len(stamps)


def _dense(*sizes: int) -> nn.Sequential:
    return nn.Sequential(*(layer for sides in pairwise(sizes) for layer in (nn.Linear(*sides), nn.ReLU())))
