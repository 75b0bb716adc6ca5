#include "compat/smi/fields.h"

#include "compat/smi/derived.h"

#define TIMESTAMP {"timestamp", .kind = FIELD_TIMESTAMP, .help = "Local time of the reading"}
#define REASONS(name) "clocks_event_reasons." name "|clocks_throttle_reasons." name
#define REASON(name, bit, cause)                                                                   \
    {REASONS(name), {THROTTLED_BY(bit)}, .help = "Whether the clocks are held down by " cause}
#define FIELD(names, style, key) {names, {style, OF_GPU(key)}, FIELD_PLAIN}
#define UNREAD(names) {names, .kind = FIELD_PLAIN}
#define REASON_TIME(name, key) FIELD("clocks_event_reasons_counters." name, SMI_MICROSECONDS, key)
#define ECC_COUNT(name, key) FIELD("ecc.errors." name, SMI_WHOLE, key)
#define ECC_COUNTS(kind, key)                                                                      \
    ECC_COUNT(kind ".total", ecc_##key), ECC_COUNT(kind ".device_memory", dram_##key),             \
        ECC_COUNT(kind ".dram", dram_##key), ECC_COUNT(kind ".sram", sram_##key),                  \
        UNREAD("ecc.errors." kind ".register_file ecc.errors." kind ".l1_cache ecc.errors." kind   \
               ".l2_cache ecc.errors." kind ".texture_memory ecc.errors." kind ".cbu")
#define GPU_NAMES                                                                                  \
    FIELD("gpu_name", SMI_TEXT, name), FIELD("gpu_bus_id", SMI_TEXT, pci_bus_id),                  \
        FIELD("gpu_serial", SMI_TEXT, serial), FIELD("gpu_uuid", SMI_TEXT, uuid)
#define SPARE_ROWS(part)                                                                           \
    FIELD("remapped_rows.histogram." #part, SMI_WHOLE, banks_spare_##part##_count)
#define REMAPPED_ROWS(flag_style)                                                                  \
    FIELD("remapped_rows.correctable|remapped_rows.sbe", SMI_WHOLE,                                \
          remapped_rows_corrected_count),                                                          \
        FIELD("remapped_rows.uncorrectable|remapped_rows.dbe", SMI_WHOLE,                          \
              remapped_rows_uncorrected_count),                                                    \
        FIELD("remapped_rows.pending", flag_style, row_remap_pending),                             \
        FIELD("remapped_rows.failure", flag_style, row_remap_failed), SPARE_ROWS(max),             \
        SPARE_ROWS(high), SPARE_ROWS(partial), SPARE_ROWS(low), SPARE_ROWS(none),                  \
        UNREAD("remapped_rows.correctable_inactive remapped_rows.uncorrectable_inactive")

static const SmiField gpu_fields[] = {
    TIMESTAMP,
    {"driver_version", {SMI_TEXT, OF_HOST(driver_version)}},
    {"kmd_version", {SMI_TEXT, OF_HOST(driver_version)}},
    {"count", {GPU_COUNT}, .help = "How many GPUs the machine has"},
    {"index", {SMI_WHOLE, OF_GPU(index)}},
    {"name|gpu_name", {SMI_TEXT, OF_GPU(name)}},
    {"serial|gpu_serial", {SMI_TEXT, OF_GPU(serial)}},
    {"uuid|gpu_uuid", {SMI_TEXT, OF_GPU(uuid)}},
    {"vbios_version", {SMI_TEXT, OF_GPU(vbios_version)}},
    {"compute_cap", {SMI_TENTHS, OF_GPU(compute_capability)}},

    {"pci.bus_id|gpu_bus_id", {SMI_TEXT, OF_GPU(pci_bus_id)}},
    {"pci.domain", {SMI_HEX_4, BUS_ID_PART(0)}, .help = "PCI domain"},
    {"pci.bus", {SMI_HEX_2, BUS_ID_PART(1)}, .help = "PCI bus"},
    {"pci.device", {SMI_HEX_2, BUS_ID_PART(2)}, .help = "Its place on that bus"},
    {"pci.baseClass", {SMI_HEX_1, OF_GPU(pci_class)}},
    {"pci.subClass", {SMI_HEX_1, OF_GPU(pci_subclass)}},
    {"pci.device_id", {SMI_HEX_8, OF_GPU(pci_device_id)}},
    {"pci.sub_device_id", {SMI_HEX_8, OF_GPU(pci_subsystem_id)}},
    {"pcie.link.gen.current", {SMI_WHOLE, OF_GPU(pcie_generation)}},
    {"pcie.link.gen.gpucurrent", {SMI_WHOLE, OF_GPU(pcie_generation)}},
    {"pcie.link.gen.max", {SMI_WHOLE, OF_GPU(pcie_generation_max)}},
    {"pcie.link.gen.gpumax", {SMI_WHOLE, OF_GPU(pcie_generation_gpu_max)}},
    {"pcie.link.width.current", {SMI_WHOLE, OF_GPU(pcie_width)}},
    {"pcie.link.width.max", {SMI_WHOLE, OF_GPU(pcie_width_max)}},

    {"display_mode", {SMI_ENABLED, OF_GPU(display_attached), RETIRED}},
    {"display_attached", {SMI_YES, OF_GPU(display_attached)}},
    {"display_active", {SMI_ENABLED, OF_GPU(display_active)}},
    {"persistence_mode", {SMI_ENABLED, OF_GPU(persistence_mode)}},
    {"compute_mode", {SMI_COMPUTE_MODE, OF_GPU(compute_mode)}, .help = "Who may compute on it"},
    {"accounting.mode", {SMI_ENABLED, OF_GPU(accounting_enabled)}},
    {"accounting.buffer_size", {SMI_WHOLE, OF_GPU(accounting_capacity)}},
    {"mig.mode.current", {MIG_MODE}, .help = "Whether the GPU is split into MIG instances"},
    {"mig.mode.pending", {SMI_ENABLED, OF_GPU(mig_enabled_pending)}},

    {"utilization.gpu", {SMI_PERCENT, OF_GPU(util_percent)}},
    {"utilization.memory", {SMI_PERCENT, OF_GPU(memory_bus_percent)}},
    {"utilization.encoder", {SMI_PERCENT, OF_GPU(encoder_percent)}},
    {"utilization.decoder", {SMI_PERCENT, OF_GPU(decoder_percent)}},
    {"utilization.jpeg", {SMI_PERCENT, OF_GPU(jpeg_percent)}},
    {"utilization.ofa", {SMI_PERCENT, OF_GPU(optical_flow_percent)}},
    {"encoder.stats.sessionCount", {SMI_WHOLE, OF_GPU(encoder_session_count)}},
    {"encoder.stats.averageFps", {SMI_WHOLE, OF_GPU(encoder_frames_per_second)}},
    {"encoder.stats.averageLatency", {SMI_WHOLE, OF_GPU(encoder_latency_microseconds)}},

    {"memory.total", {SMI_MIB, OF_GPU(memory_total_bytes)}},
    {"memory.reserved", {SMI_MIB, OF_GPU(memory_reserved_bytes)}},
    {"memory.used", {SMI_MIB, OF_GPU(memory_used_bytes)}},
    {"memory.free", {SMI_MIB, OF_GPU(memory_free_bytes)}},
    {"protected_memory.total", {SMI_MIB, OF_GPU(protected_memory_total_bytes)}},
    {"protected_memory.used", {SMI_MIB, OF_GPU(protected_memory_used_bytes)}},
    {"protected_memory.free",
     {SMI_MIB, UNUSED_PART_OF(protected_memory)},
     .help = "Protected memory that can still be allocated"},

    {"ecc.mode.current", {SMI_ENABLED, OF_GPU(ecc_enabled)}},
    {"ecc.mode.pending", {SMI_ENABLED, OF_GPU(ecc_enabled_pending)}},
    ECC_COUNTS("corrected.volatile", corrected_count),
    ECC_COUNTS("corrected.aggregate", corrected_lifetime_count),
    ECC_COUNTS("uncorrected.volatile", uncorrected_count),
    ECC_COUNTS("uncorrected.aggregate", uncorrected_lifetime_count),
    ECC_COUNT("uncorrected.volatile.sram.parity", sram_parity_count),
    ECC_COUNT("uncorrected.volatile.sram.secded", sram_secded_count),
    ECC_COUNT("uncorrected.aggregate.sram.parity", sram_parity_lifetime_count),
    ECC_COUNT("uncorrected.aggregate.sram.secded", sram_secded_lifetime_count),
    REMAPPED_ROWS(SMI_YES),
    {"retired_pages.single_bit_ecc.count|retired_pages.sbe",
     {SMI_WHOLE, OF_GPU(retired_pages_corrected_count)}},
    {"retired_pages.double_bit.count|retired_pages.dbe",
     {SMI_WHOLE, OF_GPU(retired_pages_uncorrected_count)}},
    {"retired_pages.pending", {SMI_YES, OF_GPU(page_retirement_pending)}},
    {"ecc.errors.uncorrected.aggregate.sram.thresholdExceeded",
     {SMI_YES, OF_GPU(sram_threshold_exceeded)}},
    {"gpu_recovery_action", {SMI_RECOVERY_ACTION, OF_GPU(recovery_action)}},
    {"reset_status.reset_required", {NEEDS(RESET)}, FIELD_SELDOM_KNOWN, "Whether it must be reset"},
    {"reset_status.drain_and_reset_recommended",
     {NEEDS(DRAIN_AND_RESET)},
     FIELD_SELDOM_KNOWN,
     "Whether it should be reset once its work has ended"},
    {"fabric.state", {SMI_TEXT, OF_GPU(fabric_state)}, FIELD_BARE},
    {"fabric.status", {SMI_TEXT, OF_GPU(fabric_status)}, FIELD_BARE},

    {"fan.speed", {SMI_PERCENT, OF_GPU(fan_percent)}},
    {"temperature.gpu", {SMI_WHOLE, OF_GPU(temperature_celsius)}},
    {"temperature.gpu.tlimit", {SMI_WHOLE, OF_GPU(temperature_margin_celsius)}},
    {"temperature.memory", {SMI_WHOLE, OF_GPU(memory_temperature_celsius)}, FIELD_BARE},

    {"power.management", {SMI_ENABLED, OF_GPU(power_management), RETIRED}},
    {"power.draw", {SMI_WATTS, OF_GPU(power_watts)}},
    {"power.draw.average|gpu.power.draw.average", {SMI_WATTS, OF_GPU(power_average_watts)}},
    {"power.draw.instant|gpu.power.draw.instant", {SMI_WATTS, OF_GPU(power_instant_watts)}},
    {"power.limit|gpu.power.requested_limit", {SMI_WATTS, OF_GPU(power_limit_requested_watts)}},
    {"enforced.power.limit|gpu.power.current_limit", {SMI_WATTS, OF_GPU(power_limit_watts)}},
    {"power.default_limit|gpu.power.default_limit", {SMI_WATTS, OF_GPU(power_limit_default_watts)}},
    {"power.min_limit|gpu.power.min_limit", {SMI_WATTS, OF_GPU(power_limit_min_watts)}},
    {"power.max_limit|gpu.power.max_limit", {SMI_WATTS, OF_GPU(power_limit_max_watts)}},
    {"module.power.draw.average", {SMI_WATTS, OF_GPU(module_power_average_watts)}},
    {"module.power.draw.instant", {SMI_WATTS, OF_GPU(module_power_instant_watts)}},

    {"pstate", {SMI_PSTATE, OF_GPU(performance_state)}},
    {"clocks.current.graphics|clocks.gr", {SMI_MHZ, OF_GPU(graphics_clock_mhz)}},
    {"clocks.current.sm|clocks.sm", {SMI_MHZ, OF_GPU(sm_clock_mhz)}},
    {"clocks.current.memory|clocks.mem", {SMI_MHZ, OF_GPU(memory_clock_mhz)}},
    {"clocks.current.video|clocks.video", {SMI_MHZ, OF_GPU(video_clock_mhz)}},
    {"clocks.max.graphics|clocks.max.gr", {SMI_MHZ, OF_GPU(graphics_clock_max_mhz)}},
    {"clocks.max.sm", {SMI_MHZ, OF_GPU(sm_clock_max_mhz)}},
    {"clocks.max.memory|clocks.max.mem", {SMI_MHZ, OF_GPU(memory_clock_max_mhz)}},
    {"clocks.applications.graphics|clocks.applications.gr",
     {SMI_MHZ, OF_GPU(application_clock_mhz), RETIRED}},
    {"clocks.applications.memory|clocks.applications.mem",
     {SMI_MHZ, OF_GPU(application_memory_clock_mhz), RETIRED}},
    {"clocks.default_applications.graphics|clocks.default_applications.gr",
     {SMI_MHZ, OF_GPU(application_clock_default_mhz), RETIRED}},
    {"clocks.default_applications.memory|clocks.default_applications.mem",
     {SMI_MHZ, OF_GPU(application_memory_clock_default_mhz), RETIRED}},

    {REASONS("supported"), {SMI_HEX_16, OF_GPU(throttle_reasons_supported)}},
    {REASONS("active"), {SMI_HEX_16, OF_GPU(throttle_reasons)}},
    REASON("gpu_idle", IDLE, "a lack of work"),
    REASON("applications_clocks_setting", APPLICATION_CLOCKS, "the application clocks"),
    REASON("sw_power_cap", POWER_CAP, "the power limit"),
    REASON("hw_slowdown", HARDWARE, "the hardware, for heat or power"),
    REASON("hw_thermal_slowdown", HARDWARE_THERMAL, "the hardware, for heat"),
    REASON("hw_power_brake_slowdown", POWER_BRAKE, "the power supply's brake"),
    REASON("sw_thermal_slowdown", SOFTWARE_THERMAL, "the driver, for heat"),
    REASON("sync_boost", SYNC_BOOST, "a slower GPU of its group"),
    {REASONS("display_clocks_setting") "|clocks_event_reason.display_clocks_setting",
     {THROTTLED_BY(DISPLAY)},
     .help = "Whether the clocks are held down by the display's"},
    REASON_TIME("sw_power_cap", power_cap_seconds),
    REASON_TIME("sync_boost", sync_boost_seconds),
    REASON_TIME("sw_thermal_slowdown", sw_thermal_seconds),
    REASON_TIME("hw_thermal_slowdown", hw_thermal_seconds),
    REASON_TIME("hw_power_brake_slowdown", power_brake_seconds),

    /* Accepted, but not read. */
    {"pcie.link.gen.hostmax addressing_mode driver_model.current driver_model.pending "
     "inforom.img|inforom.image inforom.oem inforom.ecc inforom.pwr|inforom.power "
     "inforom.checksum_validation gom.current|gpu_operation_mode.current "
     "gom.pending|gpu_operation_mode.pending dramEncryption.mode.current "
     "dramEncryption.mode.pending gsp.mode.current gsp.mode.default c2c.mode hostname "
     "sparse_operation_mode"},
    {"ecc.errors.uncorrected.aggregate.sram.l2 ecc.errors.uncorrected.aggregate.sram.sm "
     "ecc.errors.uncorrected.aggregate.sram.mcu ecc.errors.uncorrected.aggregate.sram.pcie "
     "ecc.errors.uncorrected.aggregate.sram.other"},
    {"fabric.cliqueId fabric.clusterUuid fabric.health.summary "
     "fabric.health.bandwidth fabric.health.route_recovery_in_progress "
     "fabric.health.route_unhealthy fabric.health.access_timeout_recovery "
     "fabric.health.incorrect_configuration fabric.health.partition_assigned"},
    {"platform.chassis_serial_number platform.slot_number platform.tray_index platform.host_id "
     "platform.peer_type platform.module_id platform.gpu_fabric_guid"},
    {"power_smoothing.enabled power_smoothing.delayed_power_smoothing_supported "
     "power_smoothing.soc_power_smoothing_enabled power_smoothing.priv_level "
     "power_smoothing.imm_ramp_down power_smoothing.num_preset_profiles "
     "power_smoothing.curr_profile.primary_floor_act_window_multiplier "
     "power_smoothing.curr_profile.primary_floor_tar_window_multiplier "
     "power_smoothing.active_profile "
     "power_smoothing.admin_override.primary_floor_act_window_multiplier "
     "power_smoothing.admin_override.primary_floor_tar_window_multiplier"},
    {"vgpu_driver_capability.heterogenous_multivGPU vgpu_device_capability.fractional_multiVgpu "
     "vgpu_device_capability.heterogeneous_timeSlice_profile "
     "vgpu_device_capability.heterogeneous_timeSlice_sizes "
     "vgpu_device_capability.homogeneous_placements vgpu_device_capability.mig_timeSlicing "
     "vgpu_device_capability.mig_timeSlicing_mode"},
    {"edpp_multiplier", .unit = "%"},
    {"power_smoothing.hw_lifetime_remaining_percent power_smoothing.max_percent_tmp_floor "
     "power_smoothing.min_percent_tmp_floor power_smoothing.curr_profile.percent_tmp_floor "
     "power_smoothing.admin_override.percent_tmp_floor",
     .unit = "%"},
    {"gpu.base.current gpu.base.requested gpu.base.default gpu.base.min gpu.base.max", .unit = "W"},
    {"module.power.limit|module.power.requested_limit "
     "module.enforced.power.limit|module.power.current_limit module.power.default_limit "
     "module.power.min_limit module.power.max_limit",
     .unit = "W"},
    {"power_smoothing.tmp_floor power_smoothing.tmp_ceil power_smoothing.primary_power_floor "
     "power_smoothing.secondary_power_floor power_smoothing.min_primary_floor_activation_offset "
     "power_smoothing.min_primary_floor_activation_point "
     "power_smoothing.curr_profile.secondary_power_floor "
     "power_smoothing.curr_profile.primary_floor_act_offset "
     "power_smoothing.admin_override.secondary_power_floor "
     "power_smoothing.admin_override.primary_floor_act_offset",
     .unit = "W"},
    {"power_smoothing.curr_profile.ramp_up_rate power_smoothing.curr_profile.ramp_down_rate "
     "power_smoothing.admin_override.ramp_up_rate power_smoothing.admin_override.ramp_down_rate",
     .unit = "W/s"},
    {"power_smoothing.window_multiplier power_smoothing.curr_profile.ramp_down_hysteresis "
     "power_smoothing.admin_override.ramp_down_hysteresis",
     .unit = "ms"},
    {"bbx.time_run", .unit = "seconds"},
};

static const SmiField app_fields[] = {
    TIMESTAMP,
    GPU_NAMES,
    {"pid", {SMI_WHOLE, OF_PROCESS(pid)}},
    {"process_name|name",
     {SMI_TEXT, OF_PROCESS(arguments)},
     FIELD_PROCESS_NAME,
     "The first word of its command line"},
    {"used_gpu_memory|used_memory", {SMI_MIB_DOWN, OF_PROCESS(gpu_memory_bytes)}},
    {"vgpu_instance"},
};

static const SmiField remap_fields[] = {TIMESTAMP, GPU_NAMES, REMAPPED_ROWS(SMI_YES_AFTER_535)};

const SmiSubject smi_gpus = {"--query-gpu", gpu_fields, COUNT_OF(gpu_fields), &gpu_scope};
const SmiSubject smi_compute_apps = {"--query-compute-apps", app_fields, COUNT_OF(app_fields),
                                     &process_scope};
const SmiSubject smi_remapped_rows = {"--query-remapped-rows", remap_fields, COUNT_OF(remap_fields),
                                      &gpu_scope};
