"""A kernel of each package against plain torch, on a machine with a GPU. See test_gpu.py."""

import json
import sys

import pytest
from support import real
from support.environment import ROOT

pytestmark = real.needs_gpu

CORPUS = json.loads((ROOT / "tests/packages/packages.json").read_text())["packages"]
START = "import torch\ntorch.manual_seed(0)\ntorch.set_default_device('cuda')\n"
END = "\nassert ours.is_cuda\ntorch.testing.assert_close(ours.float(), reference.float(), atol=0.02, rtol=0.02)"
# A modulated deformable 3 x 3 convolution and its gradients, by sampling.
DEFORMED = """shapes = (2, 4, 9, 8), (6, 4, 3, 3), (6,), (2, 18, 9, 8), (2, 9, 9, 8)
inputs = x, weight, bias, offset, mask = [torch.randn(each, requires_grad=True) for each in shapes]
rows, columns = torch.meshgrid(torch.arange(9), torch.arange(8), indexing="ij")
def tap(k):
    down, across = rows + k // 3 - 1 + offset[:, 2 * k], columns + k % 3 - 1 + offset[:, 2 * k + 1]
    grid = torch.stack([across / 3.5 - 1, down / 4 - 1], -1)
    return torch.nn.functional.grid_sample(x, grid, align_corners=True) * mask[:, k, None]
taps = torch.stack([tap(k) for k in range(9)], 2)
reference = torch.einsum("nckhw,ock->nohw", taps, weight.flatten(2)) + bias[:, None, None]
pull = torch.randn(reference.shape)
expected = [reference, *torch.autograd.grad(reference, inputs, pull)]
"""
KERNELS = {
    "dcnv2": DEFORMED
    + """import _ext
sizes = 3, 3, 1, 1, 1, 1, 1, 1, 1
ours = _ext.dcn_v2_forward(*inputs, *sizes)
dx, doffset, dmask, dweight, dbias = _ext.dcn_v2_backward(*inputs, pull, *sizes)
torch.testing.assert_close([ours, dx, dweight, dbias, doffset, dmask], expected, atol=1e-3, rtol=1e-3)""",
    "modulated-deform-conv": DEFORMED
    + """from modulated_deform_conv import modulated_deform_conv2d
# With more than one image a step, the package itself returns them in the wrong layout.
ours = modulated_deform_conv2d(x, offset, mask, weight, bias, 1, 1, 1, 1, 1, 1)
torch.testing.assert_close(ours, reference, atol=1e-3, rtol=1e-3)""",
    "warp-rna": """from warp_rna._C import rna_loss
x, labels = torch.randn(3, 12, 6, 9).log_softmax(-1), torch.randint(1, 9, (3, 5))
ours = rna_loss(x, labels.int(), *(torch.full([3], each).int() for each in (12, 5)), 0)[0]
paths = torch.tensor([0.0] + [-1e9] * 5).repeat(3, 1)
for frame in x.unbind(1):
    emitted = paths[:, :-1] + frame[:, :-1].gather(2, labels[..., None])[..., 0]
    paths = torch.logaddexp(paths + frame[..., 0], torch.nn.functional.pad(emitted, (1, 0), value=-1e9))
reference = -paths[:, -1]
torch.testing.assert_close(ours, reference, atol=1e-3, rtol=1e-4)""",
    "mamba-ssm": """from mamba_ssm.ops.selective_scan_interface import selective_scan_fn, selective_scan_ref
inputs = *torch.rand(2, 2, 8, 256), -torch.rand(8, 4), *torch.randn(2, 2, 4, 256)
ours, reference = selective_scan_fn(*inputs), selective_scan_ref(*inputs)""",
    "torch-scatter": """from torch_scatter import scatter_max
x, index = torch.randn(500), torch.arange(500) % 7
ours, reference = scatter_max(x, index)[0], torch.zeros(7).scatter_reduce(0, index, x, "amax")""",
    "torch-cluster": """from torch_cluster import knn
a, b = torch.randn(2, 300, 3)
ours, reference = (b - a[knn(a, b, 1)[1]]).norm(dim=1), torch.cdist(b, a).amin(1)""",
    "torch-spline-conv": """from torch_spline_conv import spline_weighting
x, weight, basis, index = torch.randn(9, 4), torch.randn(5, 4, 3), torch.rand(9, 2), torch.randint(5, (9, 2))
ours = spline_weighting(x, weight, basis, index)
reference = torch.einsum("ei,esio,es->eo", x, weight[index], basis)""",
    "chamferdist": """from chamferdist.chamfer import knn_points
a, b = torch.randn(2, 2, 300, 3)
ours, reference = knn_points(a, b).dists[..., 0], torch.cdist(a, b).amin(-1).square()""",
    "grouped-gemm": """from grouped_gemm.ops import gmm
a, b = torch.randn(96, 64).bfloat16(), torch.randn(2, 64, 32).bfloat16()
ours = gmm(a, b, torch.tensor([32, 64], device="cpu"))
reference = torch.cat([a[:32].float() @ b[0].float(), a[32:].float() @ b[1].float()])""",
    "torchsort": """from torchsort import soft_sort
x = torch.randn(4, 64)
ours, reference = soft_sort(x, regularization_strength=0.001), x.sort().values""",
    "torch-discounted-cumsum": """from torch_discounted_cumsum import discounted_cumsum_left
x, steps = torch.randn(4, 100), torch.arange(100)
ours, reference = discounted_cumsum_left(x, 0.9), x @ (0.9 ** (steps - steps[:, None]).abs()).triu()""",
    "nerfacc": """from nerfacc import inclusive_sum
x = torch.randn(200)
ours = inclusive_sum(x, torch.tensor([[0, 100], [100, 100]]))
reference = x.view(2, 100).cumsum(1).flatten()""",
    "gsplat": """from gsplat import quat_scale_to_covar_preci
from gsplat.cuda._torch_impl import _quat_scale_to_covar_preci
inputs = torch.randn(500, 4), torch.rand(500, 3) + 0.5
ours, reference = quat_scale_to_covar_preci(*inputs)[0], _quat_scale_to_covar_preci(*inputs)[0]""",
}


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_matches_torch(tmp_path, name):
    python = real.layered_on(sys.executable, tmp_path)
    version = next(each["version"] for each in CORPUS if each["name"] == name)
    flags = ["--no-deps", "--python", python]
    (package,) = real.wheelfit("install", *real.from_sdist(name, version), *flags)["packages"]
    print(package)
    assert (package["action"], package["installed"]) == ("build", True)
    assert package["targets"] in (["sm_90"], ["sm_90a"])
    real.call(python, "-c", START + KERNELS[name] + END)
