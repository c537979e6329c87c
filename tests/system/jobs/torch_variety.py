"""A step or two of many kinds of model, to show how much of PyTorch runs under the recorder."""

import torch
from torch import nn

torch.backends.cudnn.enabled = False  # It needs NVIDIA's private interfaces.

layers = [nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.MaxPool2d(14), nn.Flatten(), nn.Linear(8, 4)]
convolutions = nn.Sequential(*layers).cuda()
loss = convolutions(torch.randn(4, 3, 16, 16).cuda()).sum()
loss.backward()
nn.utils.clip_grad_norm_(convolutions.parameters(), 1)
torch.optim.AdamW(convolutions.parameters()).step()
loss.item()

encoder = nn.Sequential(nn.Embedding(99, 64), nn.TransformerEncoderLayer(64, 4, 128)).cuda()
scaler = torch.amp.GradScaler()
with torch.autocast("cuda"):
    loss = encoder(torch.randint(99, (4, 16)).cuda()).float().sum()
scaler.scale(loss).backward()
scaler.step(torch.optim.AdamW(encoder.parameters(), fused=True))

linear, features = nn.Linear(64, 64).cuda(), torch.randn(8, 64, device="cuda")
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    linear(features).relu()
for _ in range(5):
    graph.replay()

torch.cuda._sleep(14_100_000)
torch.cuda.synchronize()
