// What it included is still there. Its own functions went with named tensors.
#pragma once
#include <ATen/WrapDimUtilsMulti.h>
#include <ATen/core/DimVector.h>
#include <ATen/core/Tensor.h>
