"""Which nuclides the table holds, and which daughters are counted with their parents."""

from lowcount.nuclear.names import atomic_and_mass_number

_CHAINS = {
    "U-238": "U-238 Th-234 Pa-234m Pa-234 U-234 Th-230 Ra-226 Rn-222 Po-218 Pb-214 Bi-214 Po-214 Tl-210 Pb-210 Bi-210 "
    "Po-210",
    "U-235": "U-235 Th-231 Pa-231 Ac-227 Th-227 Fr-223 Ra-223 Rn-219 Po-215 Pb-211 Bi-211 Po-211 Tl-207",
    "Th-232": "Th-232 Ra-228 Ac-228 Th-228 Ra-224 Rn-220 Po-216 Pb-212 Bi-212 Po-212 Tl-208",
}

_GROUPS = {
    "natural": "H-3 Be-7 C-14 Na-22 Al-26 K-40 Rb-87 La-138 Lu-176 " + " ".join(_CHAINS.values()),
    "waste": """
        H-3 C-14 Na-22 Cl-36 Ca-41 Mn-54 Fe-55 Co-57 Co-58 Co-60 Ni-59 Ni-63 Zn-65 Se-79 Kr-85 Sr-90 Y-90 Zr-93 Nb-93m
        Nb-94 Mo-93 Tc-99 Ru-106 Ag-108m Ag-110m Cd-109 Sn-126 Sb-125 Sb-126 I-129 Cs-134 Cs-135 Cs-137 Ba-133 Ce-144
        Pm-147 Sm-151 Eu-152 Eu-154 Eu-155 Ho-166m Tl-204 Ra-226 Th-229 Pa-233 U-232 U-233 U-234 U-235 U-236 U-237
        U-238 Np-237 Np-239 Pu-236 Pu-238 Pu-239 Pu-240 Pu-241 Pu-242 Am-241 Am-242 Am-242m Am-243 Cm-242 Cm-243 Cm-244
        Cm-245 Cm-246 Cf-249 Cf-252""",
    "activation": """
        Be-7 Na-22 Na-24 Mg-27 Al-28 P-32 P-33 S-35 Cl-38 Ar-41 K-42 Ca-45 Ca-47 Ca-49 Sc-44 Sc-46 Sc-47 Sc-48 Ti-44
        Ti-51 V-48 V-52 Cr-51 Mn-52 Mn-54 Mn-56 Fe-55 Fe-59 Co-56 Co-57 Co-58 Co-60 Ni-57 Ni-59 Ni-63 Ni-65 Cu-64 Cu-66
        Zn-65 Zn-69m Ga-72 As-74 As-76 Se-75 Br-82 Rb-83 Rb-84 Rb-86 Sr-85 Y-88 Zr-88 Zr-95 Nb-94 Nb-95 Mo-99 Ag-108m
        Ag-110m Cd-109 Cd-115 In-114m In-115m In-116m Sn-113 Sn-117m Sb-122 Sb-124 Te-121 Te-123m I-126 I-128 Xe-127
        Cs-134 Ba-131 Ba-133 La-140 Ce-141 Pr-142 Sm-153 Eu-152 Eu-152m Eu-154 Gd-153 Gd-159 Tb-160 Dy-165 Ho-166
        Ho-166m Tm-170 Yb-169 Yb-175 Lu-177 Hf-175 Hf-181 Ta-182 W-187 Re-186 Re-188 Os-191 Ir-192 Ir-194 Au-195 Au-198
        Au-199 Hg-197 Hg-203 Tl-202 Bi-207 Pa-233 U-237 U-239 Np-238 Np-239""",
    "fission": """
        Se-79 Kr-85 Kr-85m Kr-87 Kr-88 Rb-88 Sr-89 Sr-90 Sr-91 Sr-92 Y-90 Y-91 Y-91m Y-92 Y-93 Zr-93 Zr-95 Zr-97 Nb-95
        Nb-95m Nb-97 Mo-99 Tc-99 Tc-99m Ru-103 Ru-105 Ru-106 Rh-105 Ag-111 Cd-115 Sn-126 Sb-125 Sb-126 Sb-127 Te-125m
        Te-127 Te-127m Te-129 Te-129m Te-131 Te-131m Te-132 I-129 I-131 I-132 I-133 I-134 I-135 Xe-131m Xe-133 Xe-133m
        Xe-135 Xe-135m Xe-138 Cs-134 Cs-135 Cs-136 Cs-137 Cs-138 Ba-139 Ba-140 La-140 Ce-141 Ce-143 Ce-144 Pr-143
        Nd-147 Pm-147 Pm-149 Pm-151 Sm-151 Sm-153 Eu-154 Eu-155 Eu-156""",
    "calibration": """
        Na-22 Cr-51 Mn-54 Fe-55 Co-56 Co-57 Co-60 Zn-65 Ge-68 Se-75 Sr-85 Y-88 Cd-109 Sn-113 Sb-125 Te-123m I-125 I-129
        Ba-133 Cs-134 Cs-137 Ce-139 Eu-152 Eu-154 Eu-155 Gd-153 Ho-166m Hg-203 Bi-207 Pb-210 Ra-226 Th-228 Am-241""",
    "medical": """
        F-18 P-32 Sc-44 Sc-47 Cr-51 Co-57 Cu-64 Cu-67 Ga-67 Ga-68 Ge-68 Se-75 Sr-82 Sr-89 Y-90 Zr-89 Mo-99 Tc-99m Pd-103
        In-111 I-123 I-124 I-125 I-131 Xe-133 Cs-131 Sm-153 Tb-161 Ho-166 Er-169 Yb-169 Lu-177 Lu-177m Re-186 Re-188
        W-188 Ir-192 Au-198 Tl-201 Pb-203 Pb-209 Pb-212 Bi-213 At-211 Ra-223 Ra-225 Ac-225 Th-227""",
}

INCLUDED = {
    "Zn-69m": ("Zn-69",),
    "Ge-68": ("Ga-68",),
    "Sr-82": ("Rb-82",),
    "Rb-83": ("Kr-83m",),
    "Zr-89": ("Y-89m",),
    "Zr-97": ("Nb-97m",),
    "Ru-103": ("Rh-103m",),
    "Ru-105": ("Rh-105m",),
    "Ru-106": ("Rh-106",),
    "Pd-103": ("Rh-103m",),
    "Ag-108m": ("Ag-108",),
    "Ag-110m": ("Ag-110",),
    "Cd-109": ("Ag-109m",),
    "In-114m": ("In-114",),
    "Sn-113": ("In-113m",),
    "Sn-126": ("Sb-126m",),
    "Cs-137": ("Ba-137m",),
    "Ce-144": ("Pr-144m", "Pr-144"),
    "Os-191": ("Ir-191m",),
    "Bi-207": ("Pb-207m",),
    "Bi-213": ("Po-213", "Tl-209"),
    "Ac-225": ("Fr-221", "At-217"),
}
"""The daughters counted with each parent. Isomers that are not in `ISOMER_KEV` are levels of the parent's scheme."""

ISOMER_KEV = {
    "Zn-69m": 438.6, "Kr-85m": 304.9, "Y-91m": 555.6, "Nb-93m": 30.8, "Nb-95m": 235.7, "Tc-99m": 142.7,
    "Ag-108m": 109.5, "Ag-110m": 117.6, "In-114m": 190.3, "In-115m": 336.2, "In-116m": 127.3, "Sn-117m": 314.6,
    "Sb-126m": 17.7, "Te-123m": 247.5, "Te-125m": 144.8, "Te-127m": 88.2, "Te-129m": 105.5, "Te-131m": 182.3,
    "Xe-131m": 163.9, "Xe-133m": 233.2, "Xe-135m": 526.6, "Eu-152m": 45.6, "Ho-166m": 6.0, "Lu-177m": 970.2,
    "Pa-234m": 73.9, "Am-242m": 48.6,
}  # fmt: skip
"""The excitation energies of the isomers that count as nuclides: a cascade that reaches one ends there."""

NAMES = sorted(
    {name for members in _GROUPS.values() for name in members.split()},
    key=lambda name: (atomic_and_mass_number(name), name),
)


def groups_of(name: str) -> list[str]:
    return sorted(group for group, members in _GROUPS.items() if name in members.split())


def chain_of(name: str) -> str | None:
    return next((chain for chain, members in _CHAINS.items() if name in members.split()), None)
