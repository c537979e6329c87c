"""Fifty steps of at least a kernel each. XLA finds all of CUDA by lookup, past every hook."""

import jax
import jax.numpy as jnp

step = jax.jit(lambda x: jnp.tanh(x @ x))
values = jnp.ones((2048, 2048))
for _ in range(50):
    values = step(values)
values.block_until_ready()
