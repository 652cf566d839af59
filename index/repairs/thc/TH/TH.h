#pragma once
#include <TH/THBlas.h>
#include <TH/THGeneral.h>
