"""Many narrow layers and a tiny batch: each kernel is over before Python has issued the next."""

import torch
from torch import nn

layers = [module for _ in range(16) for module in (nn.Linear(64, 64), nn.ReLU())]
model = nn.Sequential(*layers).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
features = torch.randn(16, 64, device="cuda")
labels = torch.randint(64, (16,), device="cuda")

for _ in range(800):
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(features), labels)
    loss.backward()
    optimizer.step()
torch.cuda.synchronize()
