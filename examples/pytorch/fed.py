"""Wide layers and a large batch that is already on the card: the GPU sets the pace."""

import torch
from torch import nn

model = nn.Sequential(nn.Linear(4096, 4096), nn.ReLU(), nn.Linear(4096, 4096)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
features = torch.randn(4096, 4096, device="cuda")
labels = torch.randint(4096, (4096,), device="cuda")

for _ in range(60):
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(features), labels)
    loss.backward()
    optimizer.step()
torch.cuda.synchronize()
