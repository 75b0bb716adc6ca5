/* The values that nvidia-smi shows and that follow from our metrics, as the inside of an SmiSource.
 */
#pragma once

#include "compat/smi/cell.h"

#define GPU_COUNT SMI_WHOLE, .derive = smi_count_gpus
#define MIG_MODE SMI_ENABLED, OF_GPU(mig_enabled_pending), smi_mig_mode
#define BUS_ID_PART(place) OF_GPU(pci_bus_id), smi_bus_id_part, place /* domain, bus, device */
#define THROTTLED_BY(bit) SMI_ACTIVE, OF_GPU(throttle_reasons), smi_has_bit, THROTTLE_##bit
#define NEEDS(action) SMI_YES, OF_GPU(recovery_action), smi_needs, RECOVERY_##action
#define UNUSED_PART_OF(pool)                                                                       \
    OF_GPU(pool##_total_bytes), smi_unused, offsetof(Gpu, pool##_used_bytes)
#define WITH_ECC(key) OF_GPU(key), smi_with_ecc
#define UNUSED_BAR1_OF_MIG OF_MIG(bar1_total_bytes), smi_unused_bar1_of_mig

SmiDerivation smi_count_gpus, smi_mig_mode, smi_bus_id_part, smi_has_bit, smi_needs, smi_with_ecc,
    smi_unused, smi_unused_bar1_of_mig;
