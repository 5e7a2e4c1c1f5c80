"""JAX's own casts, and a round trip that its compiler may drop."""

import jax
import jax.numpy as jnp


def to_f16(x: jax.Array) -> jax.Array:
    return x.astype(jnp.float16)


def to_bf16(x: jax.Array) -> jax.Array:
    return x.astype(jnp.bfloat16)


def to_e4m3(x: jax.Array) -> jax.Array:
    return x.astype(jnp.float8_e4m3fn)


def to_e5m2(x: jax.Array) -> jax.Array:
    return x.astype(jnp.float8_e5m2)


def through_f16(x: jax.Array) -> jax.Array:
    return x.astype(jnp.float16).astype(jnp.float32)


through_f16_jit = jax.jit(through_f16)
