import type { Pack } from "../analysis.ts";
import { SHELL_LIMITS, UNREAD_RULE } from "../limits.ts";

export const SYSTEM: Pack = {
  "system.disk": {
    destructive: true,
    blocks: true,
    reason: "It formats, repartitions or overwrites a disk.",
    alternative: "lsblk -f",
    fits: ["mkfs*|mke2fs|mkswap|wipefs|fdisk|sfdisk|parted|blkdiscard"],
    hits: ["mkfs.xfs /dev/sdb", "dd if=x.iso of=/dev/sda", "cat x > /dev/nvme0n1"],
    misses: ["fdisk -l", "dd if=/dev/zero of=/tmp/blob bs=1M count=1"],
  },
  "system.device-data": {
    destructive: true,
    reason: "It erases the data of a device or an emulator, or of an app on one.",
    hits: ["adb shell pm clear com.example.app", "xcrun simctl erase all"],
    misses: ["adb shell pm list packages", "xcrun simctl delete unavailable"],
  },
  "system.power": {
    reason: "It shuts down or restarts the machine.",
    hits: ["shutdown -h now"],
    misses: ["man shutdown"],
  },
  "system.kill-all": {
    reason: "It ends every process of a user, or the first one.",
    alternative: "pgrep -fl NAME",
    fits: ["pkill|killall"],
    hits: ["kill -9 -1", "pkill -u dev"],
    misses: ["kill 4242"],
  },
  "system.kill-agent": {
    reason: "It ends every process of a runtime, which includes Pi and your other programs.",
    alternative: "kill PID",
    fits: ["kill|pkill|killall"],
    hits: ["pkill node", "kill -9 $(pgrep node)", "ps aux | grep node | awk '{print $2}' | xargs kill"],
    misses: ["pkill -f 'node server.js'"],
  },
  "system.fork-bomb": {
    reason: "It defines a function that calls itself, which can use up the machine.",
    hits: [":(){ :|:& };:"],
    misses: ["f() { ls; }; f; f"],
  },
  "system.services": {
    broad: true,
    reason: "It starts, stops or changes a service.",
    alternative: "systemctl status SERVICE",
    fits: ["systemctl start|stop|restart|reload|kill"],
    hits: ["systemctl disable --now sshd"],
    misses: ["systemctl is-active sshd"],
  },
  "system.accounts": {
    reason: "It changes user accounts or their passwords.",
    hits: ["userdel -r dev"],
    misses: ["id dev"],
  },
  "system.firewall": {
    reason: "It changes the machine's firewall or network.",
    hits: ["iptables -F", "ufw disable"],
    misses: ["iptables -L", "ip addr"],
  },
  "system.schedule": {
    reason: "It replaces or deletes scheduled jobs, or schedules one.",
    alternative: "crontab -l",
    hits: ["crontab -r", 'echo "* * * * * x" | crontab -'],
    misses: ["crontab -l"],
  },
  "system.configure": {
    reason: "It changes the system's settings, or wipes its logs.",
    hits: ["setenforce 0", "sysctl -w vm.swappiness=1"],
    misses: ["mount", "date +%F"],
  },
  "system.sudo": {
    broad: true,
    reason: "It runs with another user's privileges.",
    hits: ["sudo ls", "su -c id"],
    misses: ["grep sudo README.md"],
  },
  [UNREAD_RULE]: {
    broad: true,
    reason: "It, or a script that it runs, is too large or too deep for the local rules to read.",
    hits: [`${"nice ".repeat(SHELL_LIMITS.nesting + 1)}ls`],
    misses: ["nice nice ls"],
  },
};
