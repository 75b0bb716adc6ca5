/* The readers of a board's texts: its serial, its versions and the names of its kind. */
#pragma once

#include "probe/gpu/nvml/reading.h"

Reader read_serial, read_vbios_version, read_part_number, read_gsp_version;

/* Each gives nvidia-smi's word for the driver's number. */
Reader read_brand, read_architecture, read_virtualization, read_fabric;
