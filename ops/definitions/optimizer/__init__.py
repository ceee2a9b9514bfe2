"""The optimizers' steps."""

from addback.ops.definitions.optimizer import forms, gradients, lamb, updates
