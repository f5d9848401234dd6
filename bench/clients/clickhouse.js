// Runs each line of standard input in ClickHouse and prints its rows, tab-separated.
// ".print TEXT" prints TEXT, as in DuckDB's shell.
const readline = require("node:readline");
const { Session } = require("chdb");

const session = new Session();

function run(line) {
  try {
    process.stdout.write(
      line.startsWith(".print ") ? `${line.slice(7)}\n` : session.query(line, "TSVRaw"),
    );
  } catch (error) {
    console.error(error.message);
  }
}

readline
  .createInterface({ input: process.stdin })
  .on("line", run)
  .on("close", () => session.cleanup());
