"""NVIDIA's registers: the rig lays them out by mstflint's tables, so every offset that perfmgr
reads is held to those, and its values to what mstlink and mstreg show."""

import json
import math
import re
from pathlib import Path

import harness
from tests.rig import mstflint
from tests.rig.registers import Registers, encode

# Far from the port numbers, as on real switches.
LOCAL_PORTS = {1: 7, 2: 3, 3: 9, 4: 1}
SPLIT_LABEL = {"label_port": 31, "ipil_stat": 1, "ipil_num": 2, "split_stat": 1, "split_num": 1}
FANS = {1: 6100, 2: 7200, 11: 900}
RX_MICROWATTS = [1000, 794, 316, 1995, 501, 1259, 100, 631]
TX_MICROWATTS = [1122, 891, 708, 1413, 1585, 1778, 562, 447]
BIAS = [3600, 3650, 3700, 3750, 3800, 3850, 3900, 3950]
LIGHT_LIMITS = {"rx_power_high_th": 3467, "rx_power_low_th": 145}
LIGHT_LIMITS |= {"tx_power_high_th": 2512, "tx_power_low_th": 224}
BITS = 10**15
# What mstflint 4.31 showed for the switch and its port 2, since Debian 12's cannot read in band.
SHOWN = json.loads(Path(__file__).with_name("mstflint-shown.json").read_text())


def dbm(microwatts):
    return 10 * math.log10(microwatts / 1000)


def under(prefix, fields):
    return {f"{prefix}.{name}": value for name, value in fields.items()}


def halves(counters):
    high = {f"{name}_high": value >> 32 for name, value in counters.items()}
    return high | {f"{name}_low": value % 2**32 for name, value in counters.items()}


def module(number, in_microwatts):
    light = dict(LIGHT_LIMITS)
    for lane in range(8):
        light[f"rx_power_lane{lane}"] = RX_MICROWATTS[lane]
        light[f"tx_power_lane{lane}"] = TX_MICROWATTS[lane]
    if not in_microwatts:
        light = {name: round(dbm(value)) for name, value in light.items()}
    fields = {
        "cable_type": 1,
        "cable_vendor": 1,
        "cable_identifier": 8 if number == 2 else 0,  # OSFP has a scale in its length
        "cable_length": 0x83 if number == 2 else 20,
        "cable_technology": 0xC0 if number == 3 else 0,
        "vendor_name": "Example Optics".ljust(16),
        "vendor_pn": "EX-400G-SR4-0001",
        "vendor_rev": "\0\0B7",
        "vendor_sn": f"EX2700{number}".ljust(16),
        "fw_version": 0x2E78_0123,
        "temperature": 57 * 256,
        "voltage": 32_900,
        "temperature_high_th": 80 * 256,
        "temperature_low_th": -10 * 256,
        "tx_bias_high_th": 4250,
        "tx_bias_low_th": 2750,
        "monitor_cap_mask": 0x1F,
    }
    fields |= {f"tx_bias_lane{lane}": value for lane, value in enumerate(BIAS)}
    return under("page_data.pddr_module_info_ext", fields | light)


def add_port(registers, lid, number, local, serial=None):
    port = {"local_port": local, "pnat": 0}
    first_lane = 4 if number == 2 else 0
    lanes = {f"lane_module_mapping[{i}].tx_lane": first_lane + i for i in range(4)}
    registers.set(lid, "PMLP", {"local_port": local}, lanes | {"width": 4})
    mode = {"proto_active": 1, "phy_mngr_fsm_state": 3, "fec_mode_active": 13}
    drop = {"down_blame": 2, "local_reason_opcode": 20, "e2e_reason_opcode": 125}
    pages = {0: under("page_data.pddr_operation_info_page_ext", mode)}
    pages[6] = under("page_data.pddr_link_down_info_page_ext", drop)
    for page, fields in pages.items():
        registers.set(lid, "PDDR", port | {"page_select": page}, fields)
    for unit in (0, 1):
        index = port | {"page_select": 3, "module_info_ext": unit}
        other = under("page_data.pddr_module_info_ext", {"vendor_sn": serial} if serial else {})
        registers.set(lid, "PDDR", index, module(number, unit) | other)
    bins = {"active_hist_type": 1, "num_of_bins": 3}
    for i, (low, high) in enumerate([(0, 0), (1, 2), (3, 15)]):
        bins |= {f"bin_range[{i}].low_val": low, f"bin_range[{i}].high_val": high}
    registers.set(lid, "PPHCR", port, bins)


def set_counters(registers, lid, number, local, times):
    """Every counter grows by its own amount each time."""
    errors = {"phy_received_bits": BITS, "phy_symbol_errors": 3, "phy_effective_errors": 2**33}
    errors |= {f"phy_raw_errors_lane{lane}": number * 10**lane for lane in range(8)}
    errors |= {"phy_corrected_bits": 77, "time_since_last_clear": 60_000}
    resent = {"plr_rcv_codes": 2**40, "plr_rcv_code_err": 11, "plr_xmit_retry_codes": 13}
    resent |= {"plr_rcv_uncorrectable_code": 5, "plr_xmit_codes": 2**41}
    groups = {0x16: ("phys_layer_stat_cntrs_ext", errors), 0x22: ("ppcnt_plr_counters_ext", resent)}
    groups[0x23] = (
        "ppcnt_rs_fec_histograms_counters_ext",
        {"hist[0]": 2**45, "hist[1]": 4000, "hist[2]": 17},
    )
    for group, (layout, counters) in groups.items():
        grown = {name: value * times for name, value in counters.items()}
        fields = under(f"counter_set.{layout}", grown if group == 0x23 else halves(grown))
        registers.set(lid, "PPCNT", {"local_port": local, "pnat": 0, "grp": group}, fields)


def add_device(registers, lid):
    general = {"hw_info.uptime": 123_456, "fw_info.psid": "EX_0000000063"}
    general |= under("fw_info", {"extended_major": 27, "extended_minor": 2012})
    registers.add_device(lid, general | {"fw_info.extended_sub_minor": 108})
    nameplate = {"serial_number": "EX2701X00042", "part_number": "EX8790-HS2F"}
    registers.set(lid, "MSGI", {}, nameplate | {"revision": "AK", "product_name": "Example 200"})


def add_switch(registers, lid):
    add_device(registers, lid)
    heat = {"temperature": 61 * 8 + 4, "max_temperature": 600, "temperature_threshold_hi": 105 * 8}
    registers.set(lid, "MTMP", {"sensor_index": 0}, heat)
    registers.set(lid, "MFCR", {}, {"tacho_active": 0b110, "tacho_active_msb": 0b10})
    registers.set(lid, "FORE", {}, {"fan_under_limit_msb": 0b10, "fan_over_limit": 0b100})
    for fan, rpm in FANS.items():
        registers.set(lid, "MFSM", {"tacho": fan}, {"rpm": rpm})
    for number, local in LOCAL_PORTS.items():
        registers.set(lid, "PLIB", {"local_port": local}, {"ib_port": number})
        label = SPLIT_LABEL if number == 2 else {"label_port": number}
        registers.set(lid, "PLLP", {"local_port": local}, label)
        add_port(registers, lid, number, local)


class ByTheTables(harness.TestCase):
    """One switch and one adapter have registers, and the other devices are silent."""

    @classmethod
    def setUpClass(cls):
        cls.shared = work = harness.Workspace()
        cls.addClassCleanup(work.close)
        cls.fabric = fabric = work.rig("fattree:4:2", all_errors=True, speed=1000)
        cls.adapter = next(port for port in fabric.ports if port.kind == "C")
        cls.switch = next(port for port in fabric.ports if port.guid == cls.adapter.far_guid)
        registers = Registers(fabric.folder)
        add_switch(registers, cls.switch.lid)
        mstflint.admit(registers, cls.switch.lid)
        add_device(registers, cls.adapter.lid)
        add_port(registers, cls.adapter.lid, 1, 1)
        for times in (1, 2):
            for number, local in LOCAL_PORTS.items():
                set_counters(registers, cls.switch.lid, number, local, times)
            set_counters(registers, cls.adapter.lid, 1, 1, times)
            registers.publish()
            registers.take_requests()
            work.record("--sweeps", 1, fabric=fabric)
        cls.requests = registers.take_requests()

    def stored(self, device, number):
        """The last value of each counter's growth, gauge and property."""
        rows = self.shared.query_csv(
            "sql",
            "SELECT series, value, time FROM slow_samples "
            f"WHERE node_guid = '{device.guid:#018x}' AND port = {number} UNION ALL "
            "SELECT property, value, 0 FROM properties JOIN ports ON id = port_id "
            f"WHERE node_guid = {device.guid} AND port = {number} ORDER BY 3",
        )
        numeric = re.compile(r"-?\d+(\.\d+)?(e\+\d+)?")
        return {
            row["series"]: float(row["value"]) if numeric.fullmatch(row["value"]) else row["value"]
            for row in rows
        }

    def assert_has(self, found, expected):
        self.assertEqual({name: found.get(name) for name in expected}, expected)

    def test_a_port_has_the_values_that_the_tables_put_there(self):
        expected = {
            "module_vendor": "Example Optics",
            "module_part": "EX-400G-SR4-0001",
            "module_revision": "B7",
            "module_serial": "EX27002",
            "module_firmware": "46.120.291",
            "cable_length": 30,
            "cable_medium": "active optical",
            "module_temperature": 57,
            "module_temperature_low": -10,
            "module_temperature_high": 80,
            "rx_power_low": -8.39,
            "rx_power_high": 5.4,
            "tx_power_low": -6.5,
            "tx_power_high": 4,
            "laser_bias_low": 5.5,
            "laser_bias_high": 8.5,
            "fec_mode": "LL-RS(271,257)+PLR",
            "port_label": "1/31/2/2",
            "drop_reason": "far end: module too hot",
            "drop_blame": "far end",
            "rcv_bits": BITS,
            "raw_bit_errors": 22_222_222,
            "effective_bit_errors": 2**33,
            "phy_symbol_errors": 3,
            "rcv_codewords": 2**40,
            "rejected_codewords": 11,
            "resent_codewords": 13,
            "fec_blocks_with_0_errors": 2**45,
            "fec_blocks_with_1_errors": None,
            "fec_blocks_with_2_errors": 4000,
            "fec_blocks_with_15_errors": 17,
        }
        for lane in range(4):  # this port has the module's second four
            expected[f"rx_power_{lane + 1}"] = round(dbm(RX_MICROWATTS[4 + lane]), 2)
            expected[f"tx_power_{lane + 1}"] = round(dbm(TX_MICROWATTS[4 + lane]), 2)
            expected[f"laser_bias_{lane + 1}"] = BIAS[4 + lane] / 500
        self.assert_has(self.stored(self.switch, 2), expected)
        self.assert_has(self.stored(self.switch, 3), {"cable_medium": "active copper"})
        self.assert_has(self.stored(self.adapter, 1), {"raw_bit_errors": 11_111_111})

    def test_a_device_has_the_values_that_the_tables_put_there(self):
        expected = {"firmware": "27.2012.0108", "psid": "EX_0000000063", "uptime": 123_456}
        expected |= {"model": "Example 200", "serial_number": "EX2701X00042"}
        self.assert_has(self.stored(self.adapter, 0), expected | {"part_number": "EX8790-HS2F"})
        expected |= {"switch_temperature": 61.5, "switch_temperature_high": 105}
        expected |= {f"fan_{fan}": rpm for fan, rpm in FANS.items()}
        expected |= {"failed_fans": 2, "failed_fan_list": "2, 11"}
        self.assert_has(self.stored(self.switch, 0), expected)

    def test_mstlink_and_mstreg_show_what_is_on_file(self):
        if not mstflint.reads_in_band():
            self.skipTest("needs mstflint 4.31 or later")
        switch, port = (self.fabric, self.switch.lid), {"local_port": LOCAL_PORTS[2]}
        shown = {
            "mstlink": mstflint.mstlink(*switch, "1/2", "--show_module", "--show_counters")
            | mstflint.mstlink(*switch, "1/2", "--rx_fec_histogram", "--show_histogram"),
            "drop": mstflint.mstreg(*switch, "PDDR", port | {"page_select": 6}),
            "errors": mstflint.mstreg(*switch, "PPCNT", port | {"grp": 0x16}),
            "resent": mstflint.mstreg(*switch, "PPCNT", port | {"grp": 0x22}),
            "heat": mstflint.mstreg(*switch, "MTMP", {}),
            "fan": mstflint.mstreg(*switch, "MFSM", {"tacho": 2}),
        }
        for name, fields in SHOWN.items():
            self.assert_has(shown[name], fields)

    def test_a_module_has_the_values_that_mstlink_shows(self):
        link, stored = SHOWN["mstlink"], self.stored(self.switch, 2)
        stored["module_vendor"] = stored["module_vendor"].replace(" ", "")  # as mstlink does
        texts = {"module_vendor": "Vendor Name", "module_part": "Vendor Part Number"}
        texts |= {"module_serial": "Vendor Serial Number", "module_revision": "Rev"}
        texts |= {"module_firmware": "FW Version"}
        self.assert_has(stored, {name: link[line] for name, line in texts.items()})
        self.assertEqual(stored["cable_length"], float(link["Transfer Distance [m]"]))
        self.assertEqual(
            *(re.findall(r"\d+|LL|PLR", fec) for fec in (stored["fec_mode"], link["FEC"]))
        )
        sensors = {"rx_power": "Rx Power Current [dBm]", "tx_power": "Tx Power Current [dBm]"}
        sensors |= {"laser_bias": "Bias Current [mA]", "module_temperature": "Temperature [C]"}
        for sensor, line in sensors.items():
            lanes = [""] if sensor == "module_temperature" else ["_1", "_2", "_3", "_4"]
            numbers = re.findall(r"-?\d+(?:\.\d+)?", link[line])
            for suffix, number in zip([*lanes, "_low", "_high"], numbers, strict=True):
                self.assertAlmostEqual(stored[sensor + suffix], float(number), 2, sensor + suffix)

    def test_counters_and_sensors_have_the_values_that_mstlink_and_mstreg_show(self):
        link, drop = SHOWN["mstlink"], SHOWN["drop"]

        def wide(register, name):
            return SHOWN[register][f"{name}_high"] << 32 | SHOWN[register][f"{name}_low"]

        totals = {
            "rcv_bits": wide("errors", "phy_received_bits"),
            "raw_bit_errors": sum(wide("errors", f"phy_raw_errors_lane{i}") for i in range(8)),
            "effective_bit_errors": link["Effective Physical Errors"],
            "phy_symbol_errors": link["Symbol Errors"],
            "rcv_codewords": wide("resent", "plr_rcv_codes"),
            "rejected_codewords": wide("resent", "plr_rcv_code_err"),
            "resent_codewords": wide("resent", "plr_xmit_retry_codes"),
        }
        for errors, blocks in (link[f"Bin {i}"]["values"] for i in range(3)):
            totals[f"fec_blocks_with_{errors.strip('[]').split(':')[-1]}_errors"] = blocks
        # The totals are those of the second reading, which doubled them.
        expected = {name: int(total) / 2 for name, total in totals.items()}
        expected["drop_blame"] = {1: "this end", 2: "far end"}[drop["down_blame"]]
        expected["drop_reason"] = {125: "far end: module too hot"}[drop["e2e_reason_opcode"]]
        self.assert_has(self.stored(self.switch, 2), expected)
        expected = {"firmware": link["Firmware Version"], "fan_2": SHOWN["fan"]["rpm"]}
        expected["switch_temperature"] = SHOWN["heat"]["temperature"] / 8
        self.assert_has(self.stored(self.switch, 0), expected)

    def test_it_sends_only_gets_and_one_probe_to_a_silent_device(self):
        self.assertEqual({request.method for request in self.requests}, {1})
        answering = (self.switch.lid, self.adapter.lid)
        silent = [request.lid for request in self.requests if request.lid not in answering]
        self.assertCountEqual(silent, {port.lid for port in self.fabric.ports} - set(answering))
        clearing = {0x5008: ("PPCNT", {"clr": 1}), 0x900A: ("MTMP", {"mtr": 1})}
        for id, (name, bit) in clearing.items():
            mask = int.from_bytes(encode(name, bit)[:16], "big")
            sent = [request.head for request in self.requests if request.register == id]
            self.assertEqual({head & mask for head in sent}, {0})


class Replacement(harness.TestCase):
    def test_a_new_cable_answers_only_for_its_own_errors(self):
        fabric = self.work.rig("fattree:4:2", hardware="stock")
        adapter = [port for port in fabric.ports if port.kind == "C"][2]
        place, selector = f"{adapter.node_id}[1]", f"{adapter.guid:#018x}"
        registers = Registers(fabric.folder)
        add_device(registers, adapter.lid)

        def fit(serial):
            add_port(registers, adapter.lid, 1, 1, serial)
            registers.publish()

        def blamed_after(errors):
            fabric.console(f"PerformanceSet {place} PortCounters.SymbolErrorCounter={errors}")
            self.work.wait_for_sweeps(2)
            findings = self.work.query_json("verify", check=False)["findings"]
            return [row["problem"] for row in findings if row["kind"] == "errors"]

        fit("OLD1")
        daemon = self.work.start_daemon("--interval", "200ms", fabric=fabric)
        self.work.wait_for_sweeps(1)
        # Only the adapter's end gives the serial number.
        daemon.wait_until(lambda: "OLD1" in self.work.query("cables", selector))
        self.assertEqual(len(blamed_after(900)), 1)
        fabric.console(f"Unlink {place}")
        daemon.wait_until(lambda: self.work.query_csv("events", "--kind", "link_down"))
        fit("NEW2")
        fabric.console(f"ReLink {place}")
        fabric.route()
        daemon.wait_until(lambda: self.work.query_csv("events", "--kind", "cable_replaced"))
        self.assertEqual(blamed_after(902), [])
        self.assertIn("grew by 50 ", blamed_after(950)[0])


if __name__ == "__main__":
    harness.main()
