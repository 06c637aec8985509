const signals = ["1,5", "<LOD", "2,5", "#DIV/0!", "<LOD", "4,0", "3,5", "2,0", "6,5", "7,5", "5,5", "8,0"];

export const STRAYS = `arm;signal\n${signals.map((signal, row) => `${"AB"[row % 2]};${signal}\n`).join("")}`;

const columns = Array.from({ length: 12 }, (_, at) => at + 1);
const plate = (day: number) => [
  `Day ${day}`,
  `,${columns}`,
  ...[..."ABCDEFGH"].map((row, at) => `${row},${columns.map((column) => `${day}.${at}${column}`)}`),
];

export const PLATES = [...plate(1), "", ...plate(2)].join("\n");
