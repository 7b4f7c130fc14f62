"""The networks written plainly: whole padded batches through PyTorch's own layers.

Each wraps one of our networks and computes with the same weights, so outputs and gradients can be
compared. They take a list of (rows, width) tensors.
"""

import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence


def one_direction(layer, suffix=""):
    plain = type(layer)(layer.input_size, layer.hidden_size)
    for name in ("weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0"):
        setattr(plain, name, getattr(layer, name + suffix))
    return plain


class Padded(nn.Module):
    """A recurrent layer on (steps, clips, width). The backward direction reads clips reversed."""

    def __init__(self, layer):
        super().__init__()
        self.ahead = one_direction(layer)
        self.behind = one_direction(layer, "_reverse") if layer.bidirectional else None

    def forward(self, x, lengths):
        if self.behind is None:
            return self.ahead(x)[0]
        mirrored = (lengths - 1 - torch.arange(len(x))[:, None]) % len(x)

        def mirror(values):
            return values.gather(0, mirrored[..., None].expand_as(values))

        return torch.cat([self.ahead(x)[0], mirror(self.behind(mirror(x))[0])], dim=2)


class Plain(nn.Module):
    def __init__(self, network):
        super().__init__()
        self.ours = network


class Attention(Plain):
    def __init__(self, network):
        super().__init__(network)
        self.recurrent = Padded(network.recurrent.layer)

    def forward(self, clips):
        ours, lengths = self.ours, torch.tensor([len(clip) for clip in clips])
        x = (pad_sequence(clips) - ours.scale.centre) * ours.scale.gain
        y = self.recurrent(ours.front(x), lengths)
        steps = len(y)
        padding = torch.arange(steps)[:, None] >= lengths
        alpha = (y @ ours.attention.u).masked_fill(padding, -torch.inf).softmax(0)
        if ours.attention.frames:
            mixed = ours.attention.w[:steps, :steps].T @ alpha + ours.attention.b[:steps, None]
            alpha = mixed.masked_fill(padding, -torch.inf).softmax(0)
        return ours.head((alpha[..., None] * y).sum(0))


class Frames(Plain):
    def forward(self, clips):
        return self.last_step(self.padded(clips, self.ours.frames).transpose(0, 1))

    def padded(self, clips, rows):
        scale = self.ours.scale
        scaled = [((clip[:rows] - scale.centre) * scale.gain).clamp(-1, 1) for clip in clips]
        return torch.stack([functional.pad(clip, (0, 0, rows - len(clip), 0)) for clip in scaled])

    def last_step(self, x):
        for recurrent in self.ours.recurrent.layers:
            x = recurrent.layer(x)[0]
        return self.ours.recurrent.head(x[-1])


class Raw(Frames):
    def forward(self, clips):
        return self.last_step(self.convolved(clips).permute(2, 0, 1))

    def convolved(self, clips):
        x = self.padded(clips, self.ours.samples).transpose(1, 2)
        for block in self.ours.blocks:
            kernels = block.convolution.weight
            x = functional.conv1d(x, kernels, stride=2, padding=kernels.shape[2] // 2 - 1)
            moments = (None, None) if self.training else (block.mean, block.variance)
            x = functional.batch_norm(x, *moments, block.gain, block.shift, self.training)
            x = functional.max_pool1d(x.relu(), 4)
        return x


class Residual(Plain):
    """The steps after a clip's end are kept at 0, and out of the batch norms' moments."""

    def forward(self, clips):
        ours = self.ours
        samples = torch.tensor([1024 * max(2, -(-len(clip) // 1024)) for clip in clips])
        x = pad_sequence([(clip - ours.scale.centre) * ours.scale.gain for clip in clips])
        x = functional.pad(x.permute(1, 2, 0), (0, samples.max() - len(x)))
        lengths = samples // 4
        x = functional.conv1d(x, ours.first.convolution.weight, stride=4, padding=38)
        x = self.norm(x, ours.first, lengths).relu()
        for group in ours.groups:
            x, lengths = functional.max_pool1d(x, 4), lengths // 4
            for block in group:
                y = functional.conv1d(x, block.first.kernels, padding=1)
                y = self.norm(y, block.first, lengths).relu()
                y = functional.conv1d(y, block.second.kernels, padding=1)
                y = self.norm(y, block.second, lengths)
                x = (y + functional.pad(x, (0, 0, 0, y.shape[1] - x.shape[1]))).relu()
        return ours.head(x.sum(2) / lengths[:, None])

    def norm(self, x, layer, lengths):
        real = torch.arange(x.shape[2]) < lengths[:, None, None]
        mean, variance = layer.mean[:, None], layer.variance[:, None]
        if self.training:
            mean = (x * real).sum((0, 2))[:, None] / lengths.sum()
            variance = ((x - mean) * real).square().sum((0, 2))[:, None] / lengths.sum()
        gain = layer.gain[:, None] * (variance + 1e-5).rsqrt()
        return ((x - mean) * gain + layer.shift[:, None]) * real


class UnmaskedResidual(Residual):
    """Faster, with PyTorch's own batch norm, but a clip's outputs depend on the padding."""

    def norm(self, x, layer, lengths):
        return functional.batch_norm(x, None, None, layer.gain, layer.shift, training=True)


class Chunks(Plain):
    """The outputs at every step, which End2You and the CNN-LSTM each sum up in their way."""

    def __init__(self, network):
        super().__init__(network)
        self.layers = nn.ModuleList(Padded(recurrent.layer) for recurrent in network.layers)

    def steps(self, clips):
        chunks = [functional.pad(clip[:, 0], (0, -len(clip) % 640)).view(-1, 640) for clip in clips]
        lengths = torch.tensor([len(clip) for clip in chunks])
        x = self.front(chunks)
        for layer in self.layers:
            x = layer(x, lengths)
        return self.ours.head(x), lengths

    def front(self, chunks):
        padded = self.ours.front.dropout(pad_sequence(chunks))
        return self.convolved(padded.view(-1, 1, 640)).relu().reshape(*padded.shape[:2], -1)

    def convolved(self, x):
        """Map (sequences, 1, time) to (sequences, time / 2, groups of filters)."""
        front = self.ours.front
        x = functional.max_pool1d(same(x, front.first.weight, front.biases[0]).relu(), 2)
        x = same(x, front.second.weight, front.biases[1])
        return functional.max_pool1d(x.transpose(1, 2), front.channel_pool)


def same(x, kernels, bias):
    taps = kernels.shape[2]
    return functional.conv1d(functional.pad(x, (taps // 2 - 1, taps // 2)), kernels, bias.flatten())


class End2You(Chunks):
    def forward(self, clips):
        outputs, lengths = self.steps(clips)
        return outputs[lengths - 1, torch.arange(len(clips))]


class CnnLstm(Chunks):
    def forward(self, clips):
        outputs, lengths = self.steps(clips)
        real = torch.arange(len(outputs))[:, None] < lengths
        return (outputs * real[..., None]).sum(0) / lengths[:, None]


class PaperCnnLstm(CnnLstm):
    def front(self, chunks):
        scale = self.ours.front.scale
        signals = [(clip.view(1, 1, -1) - scale.centre) * scale.gain for clip in chunks]
        return pad_sequence([self.convolved(signal).reshape(-1, 640) for signal in signals])


class Autoencoder(Plain):
    """Returns the root mean squared error of the batch."""

    def forward(self, clips):
        ours, x = self.ours, torch.stack(clips, dim=1)
        _, ends = self.stack(ours.encoder.stack, x, [None, None])
        starts = [one[None].contiguous() for one in ours.encoder.code(ends).tanh().chunk(4, dim=1)]
        target = x.flip(0)
        delayed = torch.cat([torch.zeros_like(target[:1]), target[:-1]])
        ahead, _ = self.stack(ours.forwards, delayed, starts[:2])
        behind, _ = self.stack(ours.backwards, delayed.flip(0), starts[2:])
        estimate = ours.bands(torch.cat([ahead, behind.flip(0)], dim=2)).tanh()
        return functional.mse_loss(estimate, target).sqrt()

    def stack(self, stack, x, starts):
        ends = []
        for recurrent, start in zip(stack.layers, starts, strict=True):
            x, end = recurrent.layer(self.dropout(x, stack), start)
            x = self.dropout(x, stack)
            ends.append(end[0])
        return x, torch.cat(ends, dim=1)

    def dropout(self, x, stack):
        return functional.dropout(x, stack.dropout.rate, self.training)
