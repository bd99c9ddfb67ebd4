/* What the command and the shared libraries export: Kiln itself, and the Abseil that plugins call. */
{
  global:
    _ZN4kiln*; _ZNK4kiln*; _ZN[OR]4kiln*; _ZNK[OR]4kiln*; _ZT[HISVW]N4kiln*;
    _ZZN4kiln*; _ZZNK4kiln*; _ZGVN4kiln*; _ZGVZN4kiln*; _ZGVZNK4kiln*;
    _ZN4absl*; _ZNK4absl*; _ZT[ISV]N4absl*;
    Kiln*; PyInit_*;
  local:
    *;
};
