#include "compat/smi/log_lines.h"

#include "compat/smi/derived.h"

enum {
    AFTER_535 = SMI_590 | SMI_610,
    BEFORE_610 = SMI_535 | SMI_590,
};

#define LINE(...) {__VA_ARGS__}
#define HEADING(depth, label, tag, ...) LINE(depth, label, tag, .kind = LINE_HEADING, __VA_ARGS__)
#define TEXT(depth, label, tag, key) LINE(depth, label, tag, {SMI_TEXT, OF_GPU(key)})
#define COUNT(depth, label, tag, key) LINE(depth, label, tag, {SMI_WHOLE, OF_GPU(key)})
#define SAMPLES(label, style, key)                                                                 \
    LINE(1, label " Samples", NULL, {style, OF_GPU(key)}, PLAIN_QUERY, LINE_SAMPLES)

static const SmiLine product_lines[] = {
    TEXT(1, "Product Name", "product_name", name),
    TEXT(1, "Product Brand", "product_brand", brand),
    TEXT(1, "Product Architecture", "product_architecture", architecture),
    LINE(1, "Display Mode", "display_mode", {SMI_ENABLED, OF_GPU(display_attached), RETIRED}),
    LINE(1, "Display Attached", "display_attached", {SMI_YES, OF_GPU(display_attached)}, SMI_535),
    LINE(1, "Display Active", "display_active", {SMI_ENABLED, OF_GPU(display_active)}),
    LINE(1, "Persistence Mode", "persistence_mode", {SMI_ENABLED, OF_GPU(persistence_mode)}),
    HEADING(1, "MIG Mode", "mig_mode"),
    LINE(2, "Current", "current_mig", {MIG_MODE}),
    LINE(2, "Pending", "pending_mig", {SMI_ENABLED, OF_GPU(mig_enabled_pending)}),
    {0},
};

#define MIG_COUNT(depth, label, tag, key) LINE(depth, label, tag, {SMI_WHOLE, OF_MIG(key)})

static const SmiLine instance_lines[] = {
    LINE(1, "MIG Device", "mig_device", .kind = LINE_INSTANCES),
    MIG_COUNT(2, "Index", "index", index),
    MIG_COUNT(2, "GPU Instance ID", "gpu_instance_id", gpu_instance),
    MIG_COUNT(2, "Compute Instance ID", "compute_instance_id", compute_instance),
    HEADING(2, "Device Attributes", "device_attributes"),
    HEADING(3, "Shared", "shared"),
    MIG_COUNT(4, "Multiprocessor count", "multiprocessor_count", sm_count),
    MIG_COUNT(4, "Copy Engine count", "copy_engine_count", copy_engine_count),
    MIG_COUNT(4, "Encoder count", "encoder_count", encoder_count),
    MIG_COUNT(4, "Decoder count", "decoder_count", decoder_count),
    MIG_COUNT(4, "OFA count", "ofa_count", optical_flow_count),
    MIG_COUNT(4, "JPG count", "jpg_count", jpeg_count),
    HEADING(2, "ECC Errors", "ecc_error_count"),
    HEADING(3, "Volatile", "volatile_count"),
    MIG_COUNT(4, "SRAM Uncorrectable", "sram_uncorrectable", ecc_uncorrected_count),
    HEADING(2, "Shared FB Memory Usage", "fb_memory_usage"),
    LINE(3, "Total", "total", {SMI_MIB, OF_MIG(memory_total_bytes)}),
    LINE(3, "Reserved", "reserved", {SMI_MIB, OF_MIG(memory_reserved_bytes)}),
    LINE(3, "Used", "used", {SMI_MIB, OF_MIG(memory_used_bytes)}),
    LINE(3, "Free", "free", {SMI_MIB, OF_MIG(memory_free_bytes)}),
    HEADING(2, "Shared BAR1 Memory", "bar1_memory_usage"),
    LINE(3, "Total", "total", {SMI_MIB, OF_MIG(bar1_total_bytes)}),
    LINE(3, "Used", "used", {SMI_MIB, OF_MIG(bar1_used_bytes)}),
    LINE(3, "Free", "free", {SMI_MIB_DOWN, UNUSED_BAR1_OF_MIG}),
    {0},
};

static const SmiLine board_lines[] = {
    LINE(1, "Accounting Mode", "accounting_mode", {SMI_ENABLED, OF_GPU(accounting_enabled)}),
    COUNT(1, "Accounting Mode Buffer Size", "accounting_mode_buffer_size", accounting_capacity),
    HEADING(1, "Driver Model", "driver_model"), /* only Windows has one */
    LINE(2, "Current", "current_dm"),
    LINE(2, "Pending", "pending_dm"),
    TEXT(1, "Serial Number", "serial", serial),
    TEXT(1, "GPU UUID", "uuid", uuid),
    COUNT(1, "Minor Number", "minor_number", minor_number),
    TEXT(1, "VBIOS Version", "vbios_version", vbios_version),
    TEXT(1, "Board Part Number", "board_part_number", board_part_number),
    LINE(1, "GSP Firmware Version", "gsp_firmware_version", {SMI_TEXT, OF_GPU(gsp_version)},
         AFTER_535),
    HEADING(1, "GPU Virtualization Mode", "gpu_virtualization_mode"),
    TEXT(2, "Virtualization Mode", "virtualization_mode", virtualization),
    HEADING(1, "GPU Reset Status", "gpu_reset_status", .unless = AFTER_535 | BEFORE_530),
    LINE(2, "Reset Required", "reset_required", {NEEDS(RESET)}),
    LINE(2, "Drain and Reset Recommended", "drain_and_reset_recommended", {NEEDS(DRAIN_AND_RESET)}),
    LINE(1, "GPU Recovery Action", "gpu_recovery_action",
         {SMI_RECOVERY_ACTION, OF_GPU(recovery_action)}, SMI_535),
    LINE(1, "GSP Firmware Version", "gsp_firmware_version", {SMI_TEXT, OF_GPU(gsp_version)},
         SMI_535),
    {0},
};

static const SmiLine pci_lines[] = {
    HEADING(1, "PCI", "pci"),
    LINE(2, "Bus", "pci_bus", {SMI_HEX_2, BUS_ID_PART(1)}),
    LINE(2, "Device", "pci_device", {SMI_HEX_2, BUS_ID_PART(2)}),
    LINE(2, "Domain", "pci_domain", {SMI_HEX_4, BUS_ID_PART(0)}),
    LINE(2, "Base Classcode", "pci_base_class", {SMI_HEX_1, OF_GPU(pci_class)}, SMI_535),
    LINE(2, "Sub Classcode", "pci_sub_class", {SMI_HEX_1, OF_GPU(pci_subclass)}, SMI_535),
    LINE(2, "Device Id", "pci_device_id", {SMI_HEX_8, OF_GPU(pci_device_id)}),
    TEXT(2, "Bus Id", "pci_bus_id", pci_bus_id),
    LINE(2, "Sub System Id", "pci_sub_system_id", {SMI_HEX_8, OF_GPU(pci_subsystem_id)}),
    HEADING(2, "GPU Link Info", "pci_gpu_link_info"),
    HEADING(3, "PCIe Generation", "pcie_gen"),
    COUNT(4, "Max", "max_link_gen", pcie_generation_max),
    COUNT(4, "Current", "current_link_gen", pcie_generation),
    COUNT(4, "Device Current", "device_current_link_gen", pcie_generation),
    COUNT(4, "Device Max", "max_device_link_gen", pcie_generation_gpu_max),
    HEADING(3, "Link Width", "link_widths"),
    LINE(4, "Max", "max_link_width", {SMI_LANES, OF_GPU(pcie_width_max)}),
    LINE(4, "Current", "current_link_width", {SMI_LANES, OF_GPU(pcie_width)}),
    COUNT(2, "Replays Since Reset", "replay_counter", pcie_replay_count),
    LINE(2, "Tx Throughput", "tx_util", {SMI_KB_PER_SECOND, OF_GPU(pcie_tx_bytes_per_second)}),
    LINE(2, "Rx Throughput", "rx_util", {SMI_KB_PER_SECOND, OF_GPU(pcie_rx_bytes_per_second)}),
    LINE(1, "Fan Speed", "fan_speed", {SMI_PERCENT, OF_GPU(fan_percent)}),
    {0},
};

#define REASONS(label, word, circumstance)                                                         \
    HEADING(1, label, word "s", .unless = (circumstance)),                                         \
        LINE(2, "Idle", word "_gpu_idle", {THROTTLED_BY(IDLE)}),                                   \
        LINE(2, "Applications Clocks Setting", word "_applications_clocks_setting",                \
             {THROTTLED_BY(APPLICATION_CLOCKS)}),                                                  \
        LINE(2, "SW Power Cap", word "_sw_power_cap", {THROTTLED_BY(POWER_CAP)}),                  \
        LINE(2, "HW Slowdown", word "_hw_slowdown", {THROTTLED_BY(HARDWARE)}),                     \
        LINE(3, "HW Thermal Slowdown", word "_hw_thermal_slowdown",                                \
             {THROTTLED_BY(HARDWARE_THERMAL)}),                                                    \
        LINE(3, "HW Power Brake Slowdown", word "_hw_power_brake_slowdown",                        \
             {THROTTLED_BY(POWER_BRAKE)}),                                                         \
        LINE(2, "Sync Boost", word "_sync_boost", {THROTTLED_BY(SYNC_BOOST)}),                     \
        LINE(2, "SW Thermal Slowdown", word "_sw_thermal_slowdown",                                \
             {THROTTLED_BY(SOFTWARE_THERMAL)}),                                                    \
        LINE(2, "Display Clock Setting", word "_display_clocks_setting", {THROTTLED_BY(DISPLAY)})
#define REASON_TIME(label, tag, key)                                                               \
    LINE(2, label, "clocks_event_reasons_counters_" tag, {SMI_MICROSECONDS, OF_GPU(key)})

static const SmiLine performance_lines[] = {
    LINE(1, "Performance State", "performance_state", {SMI_PSTATE, OF_GPU(performance_state)}),
    REASONS("Clocks Event Reasons", "clocks_event_reason", BEFORE_530),
    REASONS("Clocks Throttle Reasons", "clocks_throttle_reason", FROM_530),
    HEADING(1, "Clocks Event Reasons Counters", "clocks_event_reasons_counters", .unless = SMI_535),
    REASON_TIME("SW Power Capping", "sw_power_cap", power_cap_seconds),
    REASON_TIME("Sync Boost", "sync_boost", sync_boost_seconds),
    REASON_TIME("SW Thermal Slowdown", "sw_therm_slowdown", sw_thermal_seconds),
    REASON_TIME("HW Thermal Slowdown", "hw_therm_slowdown", hw_thermal_seconds),
    REASON_TIME("HW Power Braking", "hw_power_brake", power_brake_seconds),
    {0},
};

static const SmiLine memory_lines[] = {
    HEADING(1, "FB Memory Usage", "fb_memory_usage"),
    LINE(2, "Total", "total", {SMI_MIB, OF_GPU(memory_total_bytes)}),
    LINE(2, "Reserved", "reserved", {SMI_MIB, OF_GPU(memory_reserved_bytes)}),
    LINE(2, "Used", "used", {SMI_MIB, OF_GPU(memory_used_bytes)}),
    LINE(2, "Free", "free", {SMI_MIB, OF_GPU(memory_free_bytes)}),
    HEADING(1, "BAR1 Memory Usage", "bar1_memory_usage"),
    LINE(2, "Total", "total", {SMI_MIB, OF_GPU(bar1_total_bytes)}),
    LINE(2, "Used", "used", {SMI_MIB, OF_GPU(bar1_used_bytes)}),
    LINE(2, "Free", "free", {SMI_MIB_DOWN, UNUSED_PART_OF(bar1)}),
    HEADING(1, "Conf Compute Protected Memory Usage", "cc_protected_memory_usage",
            .unless = BEFORE_530),
    LINE(2, "Total", "total", {SMI_MIB, OF_GPU(protected_memory_total_bytes)}),
    LINE(2, "Used", "used", {SMI_MIB, OF_GPU(protected_memory_used_bytes)}),
    LINE(2, "Free", "free", {SMI_MIB, UNUSED_PART_OF(protected_memory)}),
    {0},
};

static const SmiLine compute_lines[] = {
    LINE(1, "Compute Mode", "compute_mode", {SMI_COMPUTE_MODE, OF_GPU(compute_mode)}),
    {0},
};

static const SmiLine utilization_lines[] = {
    HEADING(1, "Utilization", "utilization"),
    LINE(2, "Gpu", "gpu_util", {SMI_PERCENT, OF_GPU(util_percent)}, AFTER_535),
    LINE(2, "GPU", "gpu_util", {SMI_PERCENT, OF_GPU(util_percent)}, SMI_535),
    LINE(2, "Memory", "memory_util", {SMI_PERCENT, OF_GPU(memory_bus_percent)}),
    LINE(2, "Encoder", "encoder_util", {SMI_PERCENT, OF_GPU(encoder_percent)}),
    LINE(2, "Decoder", "decoder_util", {SMI_PERCENT, OF_GPU(decoder_percent)}),
    LINE(2, "JPEG", "jpeg_util", {SMI_PERCENT, OF_GPU(jpeg_percent)}, BEFORE_530),
    LINE(2, "OFA", "ofa_util", {SMI_PERCENT, OF_GPU(optical_flow_percent)}, BEFORE_530),
    SAMPLES("GPU Utilization", SMI_PERCENT, util_samples),
    SAMPLES("Memory Utilization", SMI_PERCENT, memory_bus_samples),
    SAMPLES("ENC Utilization", SMI_PERCENT, encoder_samples),
    SAMPLES("DEC Utilization", SMI_PERCENT, decoder_samples),
    {0},
};

#define SESSIONS(label, tag, engine)                                                               \
    HEADING(1, label, tag), COUNT(2, "Active Sessions", "session_count", engine##_session_count),  \
        COUNT(2, "Average FPS", "average_fps", engine##_frames_per_second),                        \
        COUNT(2, "Average Latency", "average_latency", engine##_latency_microseconds)

static const SmiLine session_lines[] = {
    SESSIONS("Encoder Stats", "encoder_stats", encoder),
    SESSIONS("FBC Stats", "fbc_stats", capture),
    {0},
};

#define ERRORS(label, tag, key, unless) LINE(3, label, tag, {SMI_WHOLE, WITH_ECC(key)}, unless)
#define BIT_ERRORS(label, tag, key)                                                                \
    HEADING(3, label, tag, .unless = ECC_BY_PLACE | ECC_BY_CHECK),                                 \
        COUNT(4, "Device Memory", "device_memory", dram_##key),                                    \
        COUNT(4, "Total", "total", ecc_##key)
#define ERRORS_OVER(count)                                                                         \
    BIT_ERRORS("Single Bit", "single_bit", corrected_##count),                                     \
        BIT_ERRORS("Double Bit", "double_bit", uncorrected_##count),                               \
        ERRORS("SRAM Correctable", "sram_correctable", sram_corrected_##count, ECC_BY_BITS),       \
        ERRORS("SRAM Uncorrectable", "sram_uncorrectable", sram_uncorrected_##count,               \
               ECC_BY_BITS | ECC_BY_CHECK),                                                        \
        ERRORS("SRAM Uncorrectable Parity", "sram_uncorrectable_parity", sram_parity_##count,      \
               NO_CHECKS),                                                                         \
        ERRORS("SRAM Uncorrectable SEC-DED", "sram_uncorrectable_secded", sram_secded_##count,     \
               NO_CHECKS),                                                                         \
        ERRORS("DRAM Correctable", "dram_correctable", dram_corrected_##count, ECC_BY_BITS),       \
        ERRORS("DRAM Uncorrectable", "dram_uncorrectable", dram_uncorrected_##count, ECC_BY_BITS)
#define NO_CHECKS (ECC_BY_BITS | ECC_BY_PLACE)
#define REPAIR(label, key, tag) LINE(2, label, tag, {SMI_YES, OF_GPU(key)}, NO_CHECKS | SMI_535)

static const SmiLine ecc_lines[] = {
    HEADING(1, "ECC Mode", "ecc_mode"),
    LINE(2, "Current", "current_ecc", {SMI_ENABLED, OF_GPU(ecc_enabled)}),
    LINE(2, "Pending", "pending_ecc", {SMI_ENABLED, OF_GPU(ecc_enabled_pending)}),
    HEADING(1, "ECC Errors", "ecc_errors"),
    HEADING(2, "Volatile", "volatile"),
    ERRORS_OVER(count),
    HEADING(2, "Aggregate", "aggregate"),
    ERRORS_OVER(lifetime_count),
    LINE(3, "SRAM Threshold Exceeded", "sram_threshold_exceeded",
         {SMI_YES, WITH_ECC(sram_threshold_exceeded)}, NO_CHECKS),
    REPAIR("Channel Repair Pending", channel_repair_pending, "channel_repair_pending"),
    REPAIR("TPC Repair Pending", tpc_repair_pending, "tpc_repair_pending"),
    REPAIR("Unrepairable Memory", memory_unrepairable, "unrepairable_memory"),
    {0},
};

static const SmiLine retirement_lines[] = {
    HEADING(1, "Retired Pages", "retired_pages"),
    COUNT(2, "Single Bit ECC", NULL, retired_pages_corrected_count),
    COUNT(2, "Double Bit ECC", NULL, retired_pages_uncorrected_count),
    HEADING(2, NULL, "multiple_single_bit_retirement"),
    COUNT(3, NULL, "retired_count", retired_pages_corrected_count),
    HEADING(2, NULL, "double_bit_retirement"),
    COUNT(3, NULL, "retired_count", retired_pages_uncorrected_count),
    LINE(2, "Pending Page Blacklist", "pending_blacklist",
         {SMI_YES, OF_GPU(page_retirement_pending)}),
    LINE(2, NULL, "pending_retirement", {SMI_YES, OF_GPU(page_retirement_pending)}),
    {0},
};

#define BANKS(label, part)                                                                         \
    LINE(3, label, "row_remapper_histogram_" #part, {SMI_BANKS, OF_GPU(banks_spare_##part##_count)})

static const SmiLine remapping_lines[] = {
    HEADING(1, "Remapped Rows", "remapped_rows", .source = {SMI_YES, OF_GPU(row_remap_pending)}),
    COUNT(2, "Correctable Error", "remapped_row_corr", remapped_rows_corrected_count),
    COUNT(2, "Uncorrectable Error", "remapped_row_unc", remapped_rows_uncorrected_count),
    LINE(2, "Pending", "remapped_row_pending", {SMI_YES, OF_GPU(row_remap_pending)}),
    LINE(2, "Remapping Failure Occurred", "remapped_row_failure",
         {SMI_YES, OF_GPU(row_remap_failed)}),
    HEADING(2, "Bank Remap Availability Histogram", "row_remapper_histogram",
            .source = {SMI_BANKS, OF_GPU(banks_spare_max_count)}),
    BANKS("Max", max),
    BANKS("High", high),
    BANKS("Partial", partial),
    BANKS("Low", low),
    BANKS("None", none),
    {0},
};

#define DEGREES(label, tag, key, unless)                                                           \
    LINE(2, label, tag, {SMI_CELSIUS, OF_GPU(key##_celsius)}, unless)
#define THRESHOLD(label, tag, key)                                                                 \
    DEGREES(label " Temp", "gpu_temp_" tag "_threshold", key, HAS_MARGINS)
#define MARGIN(label, tag, key)                                                                    \
    DEGREES(label " T.Limit Temp", "gpu_temp_" tag "_tlimit_threshold", key, NO_MARGINS)

static const SmiLine temperature_lines[] = {
    HEADING(1, "Temperature", "temperature"),
    DEGREES("GPU Current Temp", "gpu_temp", temperature, 0),
    DEGREES("GPU T.Limit Temp", "gpu_temp_tlimit", temperature_margin, SMI_610),
    DEGREES("GPU Current T.Limit Temp", NULL, temperature_margin, BEFORE_610),
    THRESHOLD("GPU Shutdown", "max", shutdown_temperature),
    THRESHOLD("GPU Slowdown", "slow", slowdown_temperature),
    THRESHOLD("GPU Max Operating", "max_gpu", temperature_max),
    MARGIN("GPU Shutdown", "max", shutdown_margin),
    MARGIN("GPU Slowdown", "slow", slowdown_margin),
    MARGIN("GPU Max Operating", "max_gpu", operating_margin),
    DEGREES("GPU Target Temperature", "gpu_target_temperature", target_temperature, SMI_610),
    DEGREES("GPU Target Temperature Specification", NULL, target_temperature, BEFORE_610),
    DEGREES("Memory Current Temp", "memory_temp", memory_temperature, 0),
    THRESHOLD("Memory Max Operating", "max_mem", memory_temperature_max),
    MARGIN("Memory Max Operating", "max_mem", memory_operating_margin),
    {0},
};

#define WATTS(depth, label, tag, key, unless)                                                      \
    LINE(depth, label, tag, {SMI_WATTS, OF_GPU(key##_watts)}, unless)
#define POWER_STATE LINE(2, NULL, "power_state", {SMI_PSTATE, OF_GPU(performance_state), RETIRED})
#define DRAW(single, average, instant)                                                             \
    WATTS(2, "Power Draw", "power_draw", single, AFTER_535),                                       \
        WATTS(2, "Average Power Draw", "average_power_draw", average, SMI_535),                    \
        WATTS(2, "Instantaneous Power Draw", "instant_power_draw", instant, SMI_535)
#define LIMITS(depth, unless)                                                                      \
    WATTS(depth, "Current Power Limit", "current_power_limit", power_limit, unless),               \
        WATTS(depth, "Requested Power Limit", "requested_power_limit", power_limit_requested,      \
              unless),                                                                             \
        WATTS(depth, "Default Power Limit", "default_power_limit", power_limit_default, unless)
#define LIMIT_RANGE                                                                                \
    WATTS(2, "Min Power Limit", "min_power_limit", power_limit_min, 0),                            \
        WATTS(2, "Max Power Limit", "max_power_limit", power_limit_max, 0)

static const SmiLine power_lines[] = {
    HEADING(1, "Power Readings", "power_readings", .unless = FROM_530),
    POWER_STATE,
    LINE(2, "Power Management", "power_management", {SMI_SUPPORTED, OF_GPU(power_management)}),
    WATTS(2, "Power Draw", "power_draw", power, 0),
    WATTS(2, "Power Limit", "power_limit", power_limit_requested, 0),
    WATTS(2, "Default Power Limit", "default_power_limit", power_limit_default, 0),
    WATTS(2, "Enforced Power Limit", "enforced_power_limit", power_limit, 0),
    LIMIT_RANGE,
    HEADING(1, "GPU Power Readings", "gpu_power_readings", .unless = BEFORE_530),
    POWER_STATE,
    DRAW(power, power_average, power_instant),
    LIMITS(2, SMI_610),
    HEADING(2, "GPU Ceiling Power Limit", NULL, .unless = BEFORE_610),
    LIMITS(3, 0),
    HEADING(2, "GPU Base Power", NULL, .unless = BEFORE_610),
    LINE(3, "Current Base Power"),
    LINE(3, "Requested Base Power"),
    LINE(3, "Default Base Power"),
    LIMIT_RANGE,
    SAMPLES("Power", SMI_WATTS, power_samples),
    HEADING(1, "GPU Memory Power Readings ", "gpu_memory_power_readings", .unless = SMI_535),
    WATTS(2, "Average Power Draw", "average_power_draw", memory_power, 0),
    LINE(2, "Instantaneous Power Draw", "instant_power_draw"),
    HEADING(1, "Module Power Readings", "module_power_readings", .unless = BEFORE_530),
    POWER_STATE,
    DRAW(module_power_average, module_power_average, module_power_instant),
    LINE(2, "Current Power Limit", "current_power_limit"),
    LINE(2, "Requested Power Limit", "requested_power_limit"),
    LINE(2, "Default Power Limit", "default_power_limit"),
    LINE(2, "Min Power Limit", "min_power_limit"),
    LINE(2, "Max Power Limit", "max_power_limit"),
    {0},
};

#define CLOCKS(ending)                                                                             \
    LINE(2, "Graphics", "graphics_clock", {SMI_MHZ, OF_GPU(graphics_##ending)}),                   \
        LINE(2, "SM", "sm_clock", {SMI_MHZ, OF_GPU(sm_##ending)}),                                 \
        LINE(2, "Memory", "mem_clock", {SMI_MHZ, OF_GPU(memory_##ending)}),                        \
        LINE(2, "Video", "video_clock", {SMI_MHZ, OF_GPU(video_##ending)})
#define APPLICATION_CLOCKS(ending)                                                                 \
    LINE(2, "Graphics", "graphics_clock", {SMI_MHZ, OF_GPU(application_##ending), RETIRED}),       \
        LINE(2, "Memory", "mem_clock", {SMI_MHZ, OF_GPU(application_memory_##ending), RETIRED})

static const SmiLine clock_lines[] = {
    HEADING(1, "Clocks", "clocks"),
    CLOCKS(clock_mhz),
    HEADING(1, "Applications Clocks", "applications_clocks"),
    APPLICATION_CLOCKS(clock_mhz),
    HEADING(1, "Default Applications Clocks", "default_applications_clocks"),
    APPLICATION_CLOCKS(clock_default_mhz),
    HEADING(1, "Deferred Clocks", "deferred_clocks"),
    LINE(2, "Memory", "mem_clock"),
    HEADING(1, "Max Clocks", "max_clocks"),
    CLOCKS(clock_max_mhz),
    HEADING(1, "Max Customer Boost Clocks", "max_customer_boost_clocks"),
    LINE(2, "Graphics", "graphics_clock", {SMI_MHZ, OF_GPU(boost_clock_max_mhz)}),
    SAMPLES("SM Clock", SMI_MHZ, sm_clock_samples),
    SAMPLES("Memory Clock", SMI_MHZ, memory_clock_samples),
    HEADING(1, "Clock Policy", "clock_policy"),
    LINE(2, "Auto Boost", "auto_boost"),
    LINE(2, "Auto Boost Default", "auto_boost_default"),
    {0},
};

static const SmiLine fabric_lines[] = {
    HEADING(1, "Voltage", "voltage", .unless = AFTER_535), /* NVML does not give it */
    LINE(2, "Graphics", "graphics_volt"),
    HEADING(1, "Fabric", "fabric"),
    TEXT(2, "State", "state", fabric_state),
    TEXT(2, "Status", "status", fabric_status),
    {0},
};

static const SmiLine process_lines[] = {
    LINE(1, "Processes", "processes", .kind = LINE_PROCESSES),
    MIG_COUNT(2, "GPU instance ID", "gpu_instance_id", gpu_instance),
    MIG_COUNT(2, "Compute instance ID", "compute_instance_id", compute_instance),
    LINE(2, "Process ID", "pid", {SMI_WHOLE, OF_PROCESS(pid)}),
    LINE(3, "Type", "type", {SMI_PROCESS_TYPE, OF_PROCESS(type)}),
    LINE(3, "Name", "process_name", {SMI_TEXT, OF_PROCESS(arguments)}, .kind = LINE_PROCESS_NAME),
    LINE(3, "Used GPU Memory", "used_memory", {SMI_MIB_DOWN, OF_PROCESS(gpu_memory_bytes)}),
    {0},
};

const SmiLogPart smi_log_parts[] = {
    {0, product_lines},
    {0, instance_lines},
    {0, board_lines},
    {0, pci_lines},
    {SECTION_PERFORMANCE, performance_lines},
    {SECTION_MEMORY, memory_lines},
    {SECTION_COMPUTE, compute_lines},
    {SECTION_UTILIZATION, utilization_lines},
    {0, session_lines},
    {SECTION_ECC, ecc_lines},
    {0, retirement_lines},
    {SECTION_ROW_REMAPPER, remapping_lines},
    {SECTION_TEMPERATURE, temperature_lines},
    {SECTION_POWER, power_lines},
    {SECTION_CLOCK, clock_lines},
    {0, fabric_lines},
    {SECTION_PIDS, process_lines},
    {0},
};
